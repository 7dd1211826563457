//! A part of a suite that one of several machines runs.

use std::collections::{BTreeMap, HashSet};
use std::{fmt, io};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Results;
use crate::Test;

/// Which part of how many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: usize,
    /// How many parts there are.
    pub count: usize,
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl Results {
    /// The seconds that each of these tests took. One that was not recorded gets the mean of the others.
    pub fn durations<'a>(&self, ids: impl Iterator<Item = &'a str>) -> io::Result<Option<Vec<f64>>> {
        let recorded = |id| (self.runs(id) > 0).then(|| self.run(id, 0).map(|run| run.execution.duration)).transpose();
        let known: Vec<_> = ids.map(recorded).try_collect()?;
        let count = known.iter().flatten().count();
        let mean = known.iter().flatten().map(|own| own.as_secs_f64()).sum::<f64>() / count as f64;
        Ok((count > 0).then(|| known.iter().map(|own| own.map_or(mean, |own| own.as_secs_f64())).collect()))
    }
}

/// The listing of a suite with only `tests` left in it.
pub(super) fn cut_listing(suite: &[u8], tests: &[impl Test]) -> io::Result<Vec<u8>> {
    #[derive(Deserialize)]
    struct Entry {
        id: String,
    }
    let ids: HashSet<_> = tests.iter().map(Test::id).collect();
    let is_kept = |entry: &&RawValue| serde_json::from_str(entry.get()).is_ok_and(|Entry { id }| ids.contains(&*id));
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_slice(suite)?;
    let listed: Vec<&RawValue> = serde_json::from_str(members.remove("tests").map_or("[]", RawValue::get))?;
    // The tests come last and one a line, as readers of long suites like them.
    let head = members.into_iter().map(|(name, value)| format!("{}:{value},", serde_json::Value::from(name))).join("");
    let lines = listed.into_iter().filter(is_kept).join(",\n");
    Ok(format!("{{{head}\"tests\":[\n{lines}\n]}}\n").into_bytes())
}
