//! What both passes need to know about Rust's syntax.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::parse::ParseStream;
use syn::{BinOp, Expr, ExprParen, Macro, Token};

/// The span of the first token. Stable Rust cannot join spans, so it stands for the whole.
pub fn start(node: &impl ToTokens) -> Span {
    node.to_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span())
}

/// The line and column, from 1.
pub fn place(span: Span) -> (usize, usize) {
    (span.unwrap().line(), span.unwrap().column())
}

/// The code as it was written, on one line.
pub fn text(node: &impl ToTokens) -> String {
    fn write(tokens: TokenStream, text: &mut String, end: &mut Option<(usize, usize)>) {
        let push = |word: &str, span: Span, text: &mut String, end: &mut Option<(usize, usize)>| {
            // A bracket's span may be that of its whole group, and a chain of calls may go on in the next line.
            let clings = matches!(word, ")" | "]" | "?" | "." | "") || text.ends_with(['(', '[']);
            if end.is_some_and(|end| end != place(span)) && !clings {
                text.push(' ');
            }
            text.push_str(word);
            *end = Some(place(span.unwrap().end().into()));
        };
        for token in tokens {
            let TokenTree::Group(group) = token else {
                push(&token.to_string(), token.span(), text, end);
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Brace => ("{", "}"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::Parenthesis => ("(", ")"),
                Delimiter::None => ("", ""),
            };
            push(open, group.span_open(), text, end);
            write(group.stream(), text, end);
            push(close, group.span_close(), text, end);
        }
    }
    let mut text = String::new();
    write(node.to_token_stream(), &mut text, &mut None);
    text
}

/// Every name among the tokens, and those that format strings capture.
pub fn names_in(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Ident(name) => vec![name.to_string()],
        TokenTree::Group(group) => names_in(group.stream()),
        TokenTree::Literal(literal) => {
            let name = |rest: &str| rest.chars().take_while(|&own| own.is_alphanumeric() || own == '_').collect();
            literal.to_string().split('{').skip(1).map(name).collect()
        }
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}

/// The expression within any brackets.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

pub fn is_comparison(operator: BinOp) -> bool {
    matches!(operator, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_))
}

/// Whether a condition binds names.
pub fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => has_let(&both.left) || has_let(&both.right),
        other => matches!(other, Expr::Let(_)),
    }
}

pub fn macro_name(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

/// Spells out `matches!`, and gives brackets to what `macro_rules!` has grouped, which the compiler would forget.
pub fn normalise(expr: &mut Expr) {
    match expr {
        Expr::Macro(call) if macro_name(&call.mac) == "matches" => {
            let parts = |input: ParseStream| Ok((input.parse::<Expr>()?, input.parse::<Token![,]>()?, input.parse()?));
            let Ok((subject, _, arm)): syn::Result<(_, _, TokenStream)> = call.mac.parse_body_with(parts) else {
                return;
            };
            let mut arm: Vec<_> = arm.into_iter().collect();
            arm.pop_if(|last| matches!(last, TokenTree::Punct(mark) if mark.as_char() == ','));
            let whole = quote_spanned!(start(call)=> (match (#subject) { #(#arm)* => true, _ => false }));
            syn::parse2(whole).into_iter().for_each(|whole| *expr = whole);
        }
        Expr::Group(group) if !matches!(*group.expr, Expr::Path(_) | Expr::Lit(_)) => {
            let paren_token = syn::token::Paren(group.group_token.span);
            *expr = Expr::Paren(ExprParen { attrs: Vec::new(), paren_token, expr: group.expr.clone() });
        }
        _ => {}
    }
}
