//! What `run`, `shrink` and `compare` share.

mod command;
mod criteria;
mod doubts;
mod job;
#[cfg(feature = "audio")]
mod listening;
mod machines;
mod parameters;
#[cfg(feature = "audio")]
mod plugin;
mod printer;
mod progress;
mod share;
mod suite;
mod tables;
mod text;

use fewest::run::FolderError;

pub use self::criteria::CriteriaFlags;
pub use self::doubts::platform_warning;
pub use self::job::JobFlags;
pub use self::printer::ReportFlags;
pub use self::suite::Source;
pub use self::text::{closing_lines, findings};
use super::flags::suite::SuiteFlags;
use super::input::{AnyModel, ModelFlags};
use super::outcome::{Failure, Verdict};

/// Tests a command over a model of any kind.
pub fn test(named: &ModelFlags, flags: &SuiteFlags, source: Source, job: &JobFlags) -> Result<Verdict, Failure> {
    #[cfg(feature = "audio")]
    if named.is_plugin() {
        return plugin::test_plugin(named, flags, source, job);
    }
    let model = named.read()?;
    flags.goal.refuse_unless_machine(&model, &flags.leaves.given())?;
    match model {
        AnyModel::Machines(model) => machines::test_machines(
            named,
            &super::mcdc::guards::measured(model, flags.goal.criterion())?,
            flags,
            source,
            job,
        ),
        AnyModel::Parameters(model) => parameters::test_parameters(named, model, flags, source, job),
        AnyModel::Tables(model) => tables::test_tables(named, &model, flags, source, job),
        AnyModel::Formulas(_) => Err(Failure::BadInput("formulas are not run; `gen` writes their tests".to_owned())),
        AnyModel::Measured(_) => Err(super::mcdc::no_model(&named.path)),
    }
}

impl From<FolderError> for Failure {
    fn from(error: FolderError) -> Failure {
        match error {
            FolderError::Refused { .. } => Failure::BadInput(error.to_string()),
            FolderError::Io(error) => error.into(),
        }
    }
}
