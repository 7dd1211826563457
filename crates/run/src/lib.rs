//! Runs suites, compares their results, and finds the causes of failures.
//!
//! A [`Target`] runs a [`Test`] and gives an [`Execution`], which an [`Oracle`] judges. A [`Runner`] does that for many
//! tests at once, and keeps the results in a [`Journal`]. None of these depends on the kind of model.
//!
//! For parameter models, [`investigate`] goes on to the causes. It drives [`find_causes`] and through it [`shrink`],
//! which only propose trials and are told their outcomes, so anything else can drive them too.
//!
//! ```
//! use fewest_model::{Source, Suite, parse_model};
//! use fewest_run::{End, Execution, ExitCode, Identity, Inquiry, Plan, RowTest, Runner, Target, Test};
//!
//! struct Installer;
//!
//! impl Target<RowTest<'_>> for Installer {
//!     fn identity(&self) -> Identity {
//!         Identity::default().with("program", "installer 1.0")
//!     }
//!
//!     fn execute(&self, test: &RowTest) -> std::io::Result<Execution> {
//!         let values = test.values();
//!         Ok(Execution::ended(End::Exit(i32::from(values["os"] == "mac" && values["disk"] == "full"))))
//!     }
//! }
//!
//! let model = Source::new("setup.pict", "os: linux, mac\ndisk: free, full\nuser: root, guest");
//! let space = parse_model(&model, None)?.space;
//! let rows = fewest_covering::generate(&space, &Default::default(), &fewest_covering::Unwatched)?.rows;
//! let plan = Plan::new(&space);
//! let tests = plan.tests(&space, &mut Suite::new(&space, &rows))?;
//! let report = fewest_run::investigate(&mut Runner::new(&Installer, &ExitCode), &plan, &tests, Inquiry::default())?;
//! assert_eq!(fewest_run::spelled(&report.causes[0].values), "os=mac, disk=full");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod causes;
mod command;
mod compare;
mod comparison;
mod excerpt;
mod execution;
#[doc(hidden)]
pub mod hex_hash;
mod investigate;
mod oracle;
mod outcome;
mod output;
mod plan;
pub mod process;
mod report;
mod results;
mod runner;
mod shrink;
mod suspects;
mod target;

pub use causes::{Cause, Effort, Findings, Inquiry, Setting, Span, Trials, find_causes};
pub use command::{Command, Files, NoProgram, Surroundings};
pub use compare::compare;
pub use comparison::{Compare, Comparison, Difference};
pub use execution::{End, Execution, FILE, STDERR, STDOUT};
pub use investigate::investigate;
pub use oracle::{Baseline, ExitCode, Judgement, Oracle, Reference};
pub use outcome::Outcome;
pub use output::Output;
pub use plan::{InvalidTest, Plan, RowTest};
pub use report::{Change, NamedCause, Report, spelled};
pub use results::{
    FolderError, Journal, ListedTest, Manifest, Origin, Results, Run, Shard, Shards, Shelf, Supplier, accept,
};
pub use runner::{Runner, Verdict};
pub use shrink::{Judge, Trial, shrink};
pub use suspects::{Suspect, suspects};
pub use target::{CommandLine, Identity, Named, Target, Test, Values};
