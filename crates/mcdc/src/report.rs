//! Each condition with its pair, or with the reason that it has none.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::evaluation::letter;
use crate::pairs::Pairs;
use crate::{Criterion, Suite, VERSION, Values};

/// What a suite covers. It prints a few lines for each decision, and serialises as versioned JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    version: u32,
    kind: String,
    /// What counted as a pair.
    pub criterion: Criterion,
    /// The number of tests.
    pub tests: usize,
    /// The conditions that have a pair, or may have one.
    pub required: usize,
    /// Those for which the suite holds one.
    pub covered: usize,
    /// The tests that count for nothing, from 1.
    pub invalid: Vec<usize>,
    /// The required conditions that are not covered.
    pub missing: Vec<Reference>,
    /// The conditions that are proved to have no pair.
    pub impossible: Vec<Reference>,
    /// What limits the result.
    pub notes: Vec<String>,
    /// All decisions.
    pub decisions: Vec<DecisionReport>,
}

/// Names a condition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Reference {
    pub decision: String,
    pub condition: String,
    pub file: String,
    pub line: usize,
}

/// A [`Decision`](crate::Decision) as it was covered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct DecisionReport {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
    pub conditions: Vec<ConditionReport>,
}

/// A [`Condition`](crate::Condition) as it was covered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct ConditionReport {
    pub text: String,
    pub line: usize,
    pub column: usize,
    pub status: Status,
    /// The half in which the condition is true, and that in which it is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair: Option<[Half; 2]>,
    /// How many of the tests, in their order, it takes to hold that pair. No other is whole sooner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<usize>,
}

/// What became of a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The suite holds a pair.
    Covered,
    /// It holds none, though there may be one.
    Missing,
    /// There is provably none.
    Impossible,
}

/// One evaluation of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Half {
    /// The id of the test that caused it.
    pub test: String,
    /// Each condition's value, if it was evaluated.
    pub conditions: Vec<Option<bool>>,
    /// The decision's value.
    pub outcome: bool,
    /// The test's inputs, if they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
}

impl Suite {
    /// Finds a pair for each condition that has one among the tests.
    pub fn measure(&self) -> Report {
        let pairs = Pairs::of(self);
        let mut obligations = pairs.obligations.iter().peekable();
        let mut decisions = Vec::new();
        for (at, decision) in self.decisions.iter().enumerate() {
            let half = |half: usize| {
                let (test, evaluation) = (&self.tests[pairs.holders[half][0]], pairs.witnesses[half]);
                let conditions = (0..decision.conditions.len()).map(|own| evaluation.get(own)).collect();
                let outcome = decision.formula.outcome(evaluation) == Some(true);
                Half { test: test.id.clone(), conditions, outcome, values: test.values.clone() }
            };
            let conditions = decision.conditions.iter().enumerate().map(|(condition, own)| {
                let covered = obligations.next_if(|own| (own.decision, own.condition) == (at, condition));
                let uncovered = if own.is_impossible { Status::Impossible } else { Status::Missing };
                let last = |pair: &[usize; 2]| pair.iter().map(|&half| pairs.holders[half][0] + 1).max();
                let earliest = covered.and_then(|own| own.pairs.iter().copied().min_by_key(last));
                let (status, after) =
                    (covered.map_or(uncovered, |_| Status::Covered), earliest.as_ref().and_then(last));
                let (text, pair) = (own.text.clone(), earliest.map(|pair| pair.map(half)));
                ConditionReport { text, line: own.line, column: own.column, status, pair, after }
            });
            let crate::Decision { name, file, line, column, text, .. } = decision.clone();
            decisions.push(DecisionReport { name, file, line, column, text, conditions: conditions.collect() });
        }
        let [missing, impossible] = [Status::Missing, Status::Impossible]
            .map(|status| decisions.iter().flat_map(|decision| decision.references(status)).collect_vec());
        Report {
            version: VERSION,
            kind: "mcdc".to_owned(),
            criterion: self.criterion,
            tests: self.tests.len(),
            required: pairs.obligations.len() + missing.len(),
            covered: pairs.obligations.len(),
            invalid: Vec::new(),
            missing,
            impossible,
            notes: Vec::new(),
            decisions,
        }
    }
}

impl Report {
    /// The report as one line of JSON.
    pub fn to_json(&self) -> String {
        crate::suite::to_json(self) + "\n"
    }
}

impl DecisionReport {
    fn references(&self, status: Status) -> impl Iterator<Item = Reference> {
        self.conditions.iter().filter(move |own| own.status == status).map(|own| Reference {
            decision: self.name.clone(),
            condition: own.text.clone(),
            file: self.file.clone(),
            line: own.line,
        })
    }
}

/// Users' text on one line, where it cannot steer a terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for DecisionReport { name, file, line, text, conditions, .. } in &self.decisions {
            let place = if *line == 0 { String::new() } else { format!("{file}:{line}: ") };
            writeln!(out, "{}", plain(&format!("{place}{name}: {text}")))?;
            for condition in conditions {
                let own_line =
                    if condition.line == *line { String::new() } else { format!(" (line {})", condition.line) };
                let (status, pair) = match (&condition.pair, condition.status) {
                    (Some([one, other]), _) => ("covered", format!(": {one}, {other}")),
                    (_, Status::Impossible) => ("no effect", ": it is proved to have no pair".to_owned()),
                    _ => ("missing", String::new()),
                };
                writeln!(out, "  {status:<9}  {}{own_line}{pair}", plain(&condition.text))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Half {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let letters: String = self.conditions.iter().map(|&value| letter(value)).collect();
        write!(out, "{letters} = {} in {}", letter(Some(self.outcome)), plain(&self.test))
    }
}
