//! Why an exploration ended badly.

use std::fmt;

use crate::Values;

/// Why an exploration has no report.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The body panicked.
    #[error("{0}")]
    Failed(Box<Failure>),
    /// The body, a stored suite or a setting cannot be used as it is. The message names the tag, if there is one.
    #[error("{0}")]
    Misuse(String),
}

/// A panic of the body, with the simplest case that was found to panic at the same place.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The name of the exploration.
    pub name: String,
    /// The values by tag. A tag that was asked several times has a list.
    pub case: Values,
    /// What the panic said.
    pub message: String,
    /// Its file, line and column.
    pub place: String,
    /// Whether the case panicked again when it was repeated.
    pub repeats: bool,
}

impl Failure {
    /// The value of `FEWEST_REPLAY` that runs just this case.
    pub fn replay(&self) -> String {
        format!("{}:{}", self.name, serde_json::Value::Object(self.case.clone()))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "`{}` panicked at {}:\n{}\n", self.name, self.place, self.message)?;
        writeln!(
            out,
            "{}",
            if self.repeats { "the simplest case:" } else { "the case, which passed when it was repeated:" }
        )?;
        self.case.iter().try_for_each(|(tag, value)| writeln!(out, "  {tag} = {value}"))?;
        let replay = self.replay();
        // Single quotes keep JSON readable, where a shell allows them.
        let quoted = shlex::try_quote(&replay).ok().filter(|_| replay.contains('\''));
        write!(out, "replay it with FEWEST_REPLAY={}", quoted.map_or_else(|| format!("'{replay}'"), String::from))
    }
}

impl From<fewest_model::Diagnostic> for Error {
    fn from(diagnostic: fewest_model::Diagnostic) -> Error {
        Error::Misuse(diagnostic.to_string())
    }
}
