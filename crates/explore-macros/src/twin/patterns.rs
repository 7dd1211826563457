//! What a pattern binds, and what it tests.

use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit, Pat, PatIdent, RangeLimits, Token};

use super::program::{Source, Step};
use super::{Lifter, Variable};
use crate::syntax::start;

#[derive(Default)]
pub struct Matching {
    /// Forks on the literals and ranges. They must run whether the pattern matches or not.
    pub tests: Vec<Step>,
    pub bindings: Vec<Step>,
}

/// By convention, such a name is a constant, a variant or a constructor.
pub fn is_capitalised(name: &syn::Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

impl Lifter {
    /// Brings the pattern's names into scope, as values that are never symbolic.
    pub(super) fn declare_plain(&mut self, pattern: &Pat) {
        struct Names<'v>(&'v mut Vec<Variable>);
        impl VisitMut for Names<'_> {
            fn visit_pat_ident_mut(&mut self, own: &mut PatIdent) {
                self.0.push(Variable { name: own.ident.to_string(), register: None, is_lent: false });
                visit_mut::visit_pat_ident_mut(self, own);
            }
            fn visit_expr_mut(&mut self, _: &mut Expr) {}
        }
        Names(&mut self.variables).visit_pat_mut(&mut pattern.clone());
    }

    /// The bindings of a pattern that leaves no place for tests. If it has any, what it matches escapes.
    pub(super) fn bind_or_escape(&mut self, pattern: &Pat, source: Source) -> Vec<Step> {
        let mut matching = Matching::default();
        self.take_apart(pattern, source.clone(), &mut matching);
        if !matching.tests.is_empty() {
            self.escape(source, start(pattern));
        }
        matching.bindings
    }

    /// Brings the pattern's names into scope, and adds its steps to `matching`.
    pub(super) fn take_apart(&mut self, pattern: &Pat, source: Source, matching: &mut Matching) {
        let span = start(pattern);
        let mut test = |operation| matching.tests.extend((!source.is_plain()).then(|| Step::new(span, operation)));
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Paren(inner) => self.take_apart(&inner.pat, source, matching),
            Pat::Type(inner) => self.take_apart(&inner.pat, source, matching),
            Pat::Guard(inner) => self.take_apart(&inner.pat, source, matching),
            Pat::Reference(inner) => self.take_apart(&inner.pat, source, matching),
            Pat::Ident(own) if is_capitalised(&own.ident) && own.subpat.is_none() => {
                test(constant(&own.ident, &source))
            }
            Pat::Path(own) => test(constant(&own.path.segments.last().expect("a path has a name").ident, &source)),
            Pat::Ident(own) if own.by_ref.is_none() || own.mutability.is_none() => {
                own.subpat.iter().for_each(|(_, inner)| self.take_apart(inner, source.clone(), matching));
                let is_followed = !source.is_plain() || own.mutability.is_some();
                let register = is_followed.then(|| self.register());
                matching.bindings.extend(register.map(|at| Step::new(span, quote!(Bind(#at, #source)))));
                self.variables.push(Variable { name: own.ident.to_string(), register, is_lent: false });
            }
            Pat::Lit(own) if matches!(own.lit, Lit::Int(_) | Lit::Bool(_) | Lit::Byte(_)) => {
                test(quote!(Within(#source, (#own) as i128, (#own) as i128)));
            }
            Pat::Lit(_) => {}
            Pat::Range(range) => {
                let low = range.start.as_ref().map_or(quote!(i128::MIN), |low| quote!((#low) as i128));
                let beyond = i128::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
                let high = range.end.as_ref().map_or(quote!(i128::MAX), |high| quote!((#high) as i128 - #beyond));
                let is_huge = |bound: &Expr| bound.to_token_stream().to_string().contains("128");
                let is_wide =
                    range.start.iter().chain(&range.end).any(|own| matches!(**own, Expr::Path(_)) && is_huge(own));
                test(if is_wide { quote!(Escape(#source)) } else { quote!(Within(#source, #low, #high)) });
            }
            Pat::Tuple(own) if is_counted(&own.elems) => self.take_in_order(&own.elems, &source, matching),
            Pat::TupleStruct(own) if is_counted(&own.elems) => self.take_in_order(&own.elems, &source, matching),
            Pat::Slice(own) if is_counted(&own.elems) => self.take_in_order(&own.elems, &source, matching),
            Pat::Struct(own) => {
                for field in &own.fields {
                    let part =
                        source.clone().within(|base| Source::Part(base, field.member.to_token_stream().to_string()));
                    self.take_apart(&field.pat, part, matching);
                }
            }
            Pat::Or(own) if !self.binds(pattern) => {
                own.cases.iter().for_each(|case| self.take_apart(case, source.clone(), matching));
            }
            _ => {
                test(quote!(Escape(#source)));
                self.declare_plain(pattern);
            }
        }
    }

    fn take_in_order(&mut self, patterns: &Punctuated<Pat, Token![,]>, source: &Source, matching: &mut Matching) {
        for (at, pattern) in patterns.iter().enumerate() {
            self.take_apart(pattern, source.clone().within(|base| Source::Part(base, at.to_string())), matching);
        }
    }

    fn binds(&mut self, pattern: &Pat) -> bool {
        self.scoped(|lifter| {
            let outer = lifter.variables.len();
            lifter.declare_plain(pattern);
            lifter.variables[outer..].iter().any(|own| !own.name.starts_with(char::is_uppercase))
        })
    }
}

/// Whether each pattern's position is that of its field: nothing follows a `..`, and nothing binds one.
fn is_counted(patterns: &Punctuated<Pat, Token![,]>) -> bool {
    let binds_rest = |own: &Pat| matches!(own, Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) if matches!(**inner, Pat::Rest(_)));
    !patterns.iter().any(binds_rest) && !patterns.iter().rev().skip(1).any(|own| matches!(own, Pat::Rest(_)))
}

/// A unit variant is told by the plain discriminant. A constant's value, though, is hidden from a macro.
fn constant(name: &syn::Ident, source: &Source) -> proc_macro2::TokenStream {
    if name.to_string().contains(char::is_lowercase) { quote!(Variant(#source)) } else { quote!(Escape(#source)) }
}
