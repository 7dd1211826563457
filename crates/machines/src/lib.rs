//! State machines: one model for every format, its interpreter, and the tests that walk it.

pub mod code;
mod footprint;
pub mod interpreter;
mod javascript;
pub mod machine;
pub mod read;
pub mod value;
pub mod xml;
