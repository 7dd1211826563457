//! State machines: one model for every format, its interpreter, and the tests that walk it.

pub mod code;
pub mod machine;
pub mod value;
pub mod xml;
