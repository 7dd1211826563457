//! State machines: one model for every format, its interpreter, and the tests that walk it.

pub mod code;
mod cpp;
mod footprint;
pub mod interpreter;
mod javascript;
pub mod machine;
pub mod read;
mod umlrt;
pub mod value;
pub mod xml;
