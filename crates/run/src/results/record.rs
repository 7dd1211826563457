//! One line of the log.

use std::collections::BTreeMap;
use std::time::Duration;

use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::{Results, Run};
use crate::{End, Execution, Judgement, Outcome, Output, Values};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub id: String,
    /// Only trials have them, as the suite does not list those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    excerpt: String,
    target: Trace,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reference: Option<Trace>,
}

/// An execution with its outputs left in the folder.
#[derive(Serialize, Deserialize)]
struct Trace {
    end: End,
    microseconds: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    outputs: BTreeMap<String, Stored>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(with = "crate::hex_hash")]
    hash: Hash,
    size: u64,
}

impl Record {
    pub fn new(id: &str, values: Option<Values>, run: &Run) -> Record {
        let Judgement { outcome, excerpt, reference } = &run.judgement;
        let (target, reference) = (Trace::of(&run.execution), reference.as_ref().map(Trace::of));
        Record { id: id.to_owned(), values, outcome: outcome.clone(), excerpt: excerpt.clone(), target, reference }
    }

    pub fn parse(line: &[u8]) -> serde_json::Result<Record> {
        serde_json::from_slice(super::folder::unmarked(line))
    }

    /// The hash and the size of each output.
    pub fn outputs(&self) -> impl Iterator<Item = (Hash, u64)> {
        let traces = [&self.target].into_iter().chain(&self.reference);
        traces.flat_map(|trace| trace.outputs.values()).map(|own| (own.hash, own.size))
    }

    pub fn into_run(self, results: &Results) -> Run {
        let reference = self.reference.map(|trace| trace.into_execution(results));
        let judgement = Judgement { outcome: self.outcome, excerpt: self.excerpt, reference };
        Run { execution: self.target.into_execution(results), judgement }
    }
}

impl Trace {
    fn of(execution: &Execution) -> Trace {
        let stored =
            |(name, output): (&String, &Output)| (name.clone(), Stored { hash: output.hash(), size: output.size() });
        let outputs = execution.outputs.iter().map(stored).collect();
        Trace { end: execution.end.clone(), microseconds: execution.duration.as_micros() as u64, outputs }
    }

    fn into_execution(self, results: &Results) -> Execution {
        let output = |(name, Stored { hash, size })| (name, results.output(hash, size));
        let outputs = self.outputs.into_iter().map(output).collect();
        Execution { end: self.end, outputs, duration: Duration::from_micros(self.microseconds) }
    }
}

impl Run {
    /// The outputs of the target and of its reference.
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        [&self.execution].into_iter().chain(&self.judgement.reference).flat_map(|execution| execution.outputs.values())
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.outputs().map(Output::size).sum()
    }
}
