//! The command line, and those of its parts that the Python package shares. Not a stable interface.

pub use crate::cli::dispatch::{answer, main};
pub use crate::cli::flags::values::{budget, duration};
pub use crate::cli::flaws::{contradiction, flaw, warn_about_suite};
pub use crate::cli::generate::combinations::refusal_of_size;
pub use crate::cli::generate::keep_sampled::{NoRoom, SampledTests};
pub use crate::cli::input::read_parameters;
pub use crate::cli::outcome::{Failure, bad_input, within_reach};
pub use crate::cli::program::set_launcher;
pub use crate::cli::ranking::{gather_aloud, technique};
pub use crate::cli::resources::{cores, memory};
pub use crate::cli::terminal::{Overheard, overhear};
pub use crate::cli::testing::{closing_lines, findings};
