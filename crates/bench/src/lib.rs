//! What the benchmarks share: the measuring of whole processes, a server, and inputs that are made from a seed.

pub mod inputs;
pub mod measure;
pub mod server;
