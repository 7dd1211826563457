//! C++ as it is written.

use std::cell::OnceCell;
use std::rc::Rc;

use fewest_model::Span;
use itertools::Itertools;

use super::tokens::Token;
use crate::machine::Site;

/// A piece of C++ in a model.
#[derive(Debug)]
pub(crate) struct Snippet {
    pub text: String,
    /// Where the text starts.
    pub site: Site,
    line_ends: OnceCell<Vec<usize>>,
}

impl Snippet {
    pub fn new(text: String, site: Site) -> Rc<Snippet> {
        Rc::new(Snippet { text, site, line_ends: OnceCell::new() })
    }
}

/// A stretch of a piece of code, for messages.
#[derive(Clone, Debug)]
pub(super) struct Excerpt {
    pub code: Rc<Snippet>,
    pub span: Span,
}

impl Excerpt {
    pub fn of(code: &Rc<Snippet>, tokens: &[Token]) -> Excerpt {
        let span = tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        Excerpt { code: code.clone(), span }
    }

    pub fn site(&self) -> Site {
        let Site { file, line } = self.code.site.clone();
        let ends = self.code.line_ends.get_or_init(|| self.code.text.match_indices('\n').map(|own| own.0).collect());
        Site { file, line: line + ends.partition_point(|&end| end < self.span.start) }
    }

    /// On one line, and cut short if it is long.
    pub fn text(&self) -> String {
        const MOST_CHARACTERS: usize = 100;
        let text = self.code.text[self.span.clone()].split_whitespace().take(MOST_CHARACTERS).join(" ");
        text.char_indices().nth(MOST_CHARACTERS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
    }
}

/// Tokens that are parsed once every type's name is known.
#[derive(Clone, Debug)]
pub(super) struct Passage {
    pub code: Rc<Snippet>,
    pub tokens: Rc<[Token]>,
}

#[derive(Clone, Debug)]
pub(super) enum TypeName {
    /// Such as `unsigned long`, `std::array< int , 4 >` or `auto`.
    Named(String),
    Constant(Box<TypeName>),
    Pointer(Box<TypeName>),
    Reference(Box<TypeName>),
    Array(Box<TypeName>, Option<Box<Expression>>),
}

impl TypeName {
    /// Without a `const` of its own.
    pub fn plain(&self) -> &TypeName {
        if let TypeName::Constant(inner) = self { inner.plain() } else { self }
    }

    /// Whether what has this type, or what it refers to, cannot change.
    pub fn is_constant(&self) -> bool {
        match self {
            TypeName::Constant(_) => true,
            TypeName::Array(inner, _) | TypeName::Reference(inner) => inner.is_constant(),
            TypeName::Named(_) | TypeName::Pointer(_) => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    /// A number, with its suffix.
    Number(Rc<str>),
    Character(i128),
    Text(String),
    /// Perhaps with `::` in it. `this`, `true` and `nullptr` are names too.
    Name(String),
    /// `-`, `+`, `!`, `~`, `*`, `&`, or the `.` before `name = value` in a list.
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    /// With the operator of `+=` and its like. `++x` is `x += 1`.
    Assign(Option<&'static str>, Box<Expression>, Box<Expression>),
    /// `x++` or `x--`, with `+` or `-`.
    Postfix(&'static str, Box<Expression>),
    Conditional(Box<Expression>, Box<Expression>, Box<Expression>),
    /// `a->b` is `(*a).b`.
    Member(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Call(Box<Expression>, Vec<Expression>),
    /// A cast or a temporary object, from a value or a list.
    Cast(TypeName, Box<Expression>),
    /// The values between braces, or a constructor's arguments.
    List(Vec<Expression>, Brackets),
    SizeOf(Box<Expression>),
    New(Vec<Expression>),
    /// A value of which nothing is known, and which changes nothing: a wide string, for one.
    Unknown,
    /// A lambda's tokens.
    Lambda(Vec<Token>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Brackets {
    Round,
    Curly,
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub kind: StatementKind,
    /// The statement, or its head if it has a body.
    pub at: Excerpt,
}

#[derive(Clone, Debug)]
pub(super) enum StatementKind {
    Expression(Expression),
    Variables(Vec<Variable>),
    Block(Vec<Statement>),
    If(Expression, Box<Statement>, Option<Box<Statement>>),
    /// Every kind of loop but the one over a range.
    Loop {
        condition: Option<Expression>,
        tests_first: bool,
        step: Option<Expression>,
        body: Box<Statement>,
    },
    Each(Variable, Expression, Box<Statement>),
    Switch(Expression, Vec<Case>),
    Break,
    Continue,
    Return(Option<Expression>),
    /// What the parser does not know.
    Unread(Vec<Token>),
}

#[derive(Clone, Debug)]
pub(super) struct Case {
    /// `None` is `default`.
    pub label: Option<Expression>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    pub ty: TypeName,
    pub initial: Option<Expression>,
    pub is_static: bool,
    /// Whether it only says that the variable is defined elsewhere.
    pub is_extern: bool,
    pub at: Excerpt,
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    pub name: String,
    pub result: TypeName,
    pub parameters: Vec<Variable>,
    pub is_virtual: bool,
    /// A constructor's list of members and bases.
    pub initializers: Vec<(String, Expression)>,
    pub body: Option<Passage>,
}

/// A declaration outside a function.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Variable(Variable),
    Function(Function),
    Class { name: String, bases: Vec<String>, members: Vec<Item> },
    Enum { name: String, is_scoped: bool, underlying: Option<TypeName>, values: Vec<(String, Option<Expression>)> },
    Alias(String, TypeName),
    Namespace(String, Vec<Item>),
    Unread(Vec<Token>),
}
