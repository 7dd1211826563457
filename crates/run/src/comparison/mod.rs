//! Compares two executions: exactly, after masking, or with a tolerance for numbers.

mod mask;
mod tolerance;

use std::io;

use fewest_model::Criteria;
use itertools::Itertools;

use self::mask::Mask;
use self::tolerance::Tolerance;
use crate::{End, Execution, FILE, Output, STDERR, STDOUT, excerpt};

/// How two executions differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// In what. Differences with the same text count as the same failure.
    pub what: String,
    /// A few lines that show it.
    pub excerpt: String,
}

/// A way to compare executions. Each kind of target may bring its own.
pub trait Compare: Sync {
    /// All that decides what counts as a difference.
    fn description(&self) -> String;

    /// The first difference that counts, if any.
    fn difference(&self, old: &Execution, new: &Execution) -> io::Result<Option<Difference>>;
}

/// Compares exit codes, streams and files.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    criteria: Criteria,
    masks: Vec<Mask>,
}

impl Comparison {
    /// Fails if a mask is no regular expression. In a mask, `^` and `$` match at each line.
    pub fn new(criteria: Criteria) -> Result<Comparison, regex::Error> {
        Ok(Comparison { masks: criteria.masks.iter().map(|own| Mask::new(own)).try_collect()?, criteria })
    }

    /// What it was made from.
    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    fn counts(&self, name: &str) -> bool {
        let Criteria { ignores_stdout, stderr, files, .. } = &self.criteria;
        match name.strip_prefix(FILE) {
            Some(path) => files.is_empty() || files.iter().any(|own| std::path::Path::new(path).starts_with(own)),
            None => (name != STDOUT || !ignores_stdout) && (name != STDERR || *stderr),
        }
    }

    fn tolerance(&self) -> Option<Tolerance> {
        let Criteria { tolerance: absolute, relative_tolerance: relative, .. } = self.criteria;
        absolute
            .or(relative)
            .map(|_| Tolerance { absolute: absolute.unwrap_or(0.0), relative: relative.unwrap_or(0.0) })
    }

    /// The excerpt of a difference between two outputs.
    fn contrast(&self, old: &Output, new: &Output) -> io::Result<Option<String>> {
        if old.hash() == new.hash() {
            return Ok(None);
        }
        if self.masks.is_empty() && self.tolerance().is_none() {
            return excerpt::diff(old, new).map(Some);
        }
        let (mut old, mut new) = (old.bytes()?, new.bytes()?);
        for (at, mask) in self.masks.iter().enumerate() {
            if at + 1 == self.masks.len() && mask.hides_all_differences(&old, &new) {
                return Ok(None);
            }
            (old, new) = (mask.apply(old), mask.apply(new));
        }
        let new = match self.tolerance() {
            Some(tolerance) => tolerance.settled(&old, &new).map(Output::new),
            None => (old != new).then(|| Output::new(new)),
        };
        new.map(|new| excerpt::diff(&Output::new(old), &new)).transpose()
    }
}

impl Compare for Comparison {
    fn description(&self) -> String {
        format!("{:?}", self.criteria)
    }

    fn difference(&self, old: &Execution, new: &Execution) -> io::Result<Option<Difference>> {
        if old.end != new.end {
            let what = match (&old.end, &new.end) {
                (End::Exit(old), End::Exit(new)) => format!("exit code ({new} instead of {old})"),
                (old, new) => format!("how it ends ({new} instead of {old})"),
            };
            let excerpt = excerpt::last_words(if new.end == End::Exit(0) { old } else { new })?;
            return Ok(Some(Difference { what, excerpt }));
        }
        let (names, nothing) = (old.outputs.keys().merge(new.outputs.keys()).dedup(), Output::new([]));
        for name in names.filter(|name| self.counts(name)).sorted_by_key(|name| *name != STDOUT) {
            let excerpt = match (old.outputs.get(name), new.outputs.get(name), name.starts_with(FILE)) {
                (Some(_), None, true) => Some("the file is missing".to_owned()),
                (None, Some(_), true) => Some("the reference has no such file".to_owned()),
                (old, new, _) => self.contrast(old.unwrap_or(&nothing), new.unwrap_or(&nothing))?,
            };
            if let Some(excerpt) = excerpt {
                return Ok(Some(Difference { what: name.clone(), excerpt }));
            }
        }
        Ok(None)
    }
}
