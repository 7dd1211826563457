//! Decision tables: their readers, their faults and their tests.
//!
//! ```
//! use fewest_tables::{FindingKind, Goal, Model};
//!
//! let sheet = "age: integer, member, price
//!              < 18,         -,      5
//!              > 18,         yes,    8
//!              > 18,         no,     12";
//! let model = Model::decode("prices.csv", sheet.as_bytes(), None)?;
//!
//! let gap = &model.check()[0];
//! assert_eq!((gap.kind, gap.region.as_str()), (FindingKind::Gap, "age = 18"));
//!
//! let tests = model.generate(Goal::Rules).tests;
//! assert_eq!(tests.len(), 3);
//! assert_eq!(tests[0].outputs.to_string(), r#"{"price":5}"#);
//! # Ok::<(), fewest_model::Diagnostics>(())
//! ```

mod analysis;
mod check;
mod compare;
mod conditions;
mod cover;
mod evaluate;
mod functions;
mod generate;
mod graph;
mod inputs;
mod language;
mod map;
mod model;
mod obligations;
mod read;
mod sample;
mod suite;
mod table;
mod testing;
mod value;

pub use check::{Finding, FindingKind};
pub use compare::Mismatch;
pub use cover::{Coverage, Flaw};
pub use evaluate::{Fault, Hit};
pub use generate::Generated;
pub use map::{Map, MapCell};
pub use model::{Model, Test};
pub use obligations::{Goal, Limit, Obligation};
pub use read::Format;
pub use sample::{SampleError, Sampled, Sampler};
pub use suite::{Case, CaseFile};
pub use table::{HitPolicy, Table, Written};
pub use testing::TableTest;
pub use value::{Kind, Name, Number, Temporal, Value};
