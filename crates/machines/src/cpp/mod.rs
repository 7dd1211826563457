//! The C++ of UML-RT models: its parser, and its lowering into the language of guards and actions.

mod lower;
mod macros;
mod parse;
mod program;
mod prune;
mod syntax;
pub(crate) mod tokens;

pub(crate) use lower::{Behavior, DATA, Lowering, Port, Received, Service, Signal};
pub(crate) use program::{ClassText, Part, Program};
pub(crate) use syntax::Snippet;
