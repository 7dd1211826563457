//! Why a test stands where it does, in the technique's own words.

use itertools::Itertools;

use super::plan::Plan;
use super::progress::Progress;
use crate::technique::Best;

/// A test in an order, with the reason for its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Explained {
    /// The test's place in the input.
    pub test: usize,
    /// Its award when it was picked; `None` if it was left at the halt.
    pub award: Option<Vec<f64>>,
    /// How often the technique had started afresh by then.
    pub restarts: usize,
    /// The award in words.
    pub why: String,
}

impl Explained {
    /// For the test that `progress` last looked at.
    pub(super) fn picked(plan: &Plan, progress: &Progress, test: usize, restarts: usize) -> Explained {
        let award = plan.award.iter().map(|part| progress.value(part, test)).collect_vec();
        let mut quoted = plan.quoted.iter().map(|formula| rounded(progress.value(formula, test)));
        let reasons = plan.technique.award.iter().zip(&award).filter_map(|(part, &value)| {
            let Some(pieces) = &part.why else {
                return Some(format!("{} = {}", part.value.text.content, rounded(value)));
            };
            let pieces =
                pieces.iter().map(|(text, number)| text.clone() + &number.iter().flat_map(|_| quoted.next()).join(""));
            Some(pieces.collect::<String>()).filter(|_| value != 0.0 || matches!(plan.technique.best, Best::Lowest))
        });
        let why = match reasons.collect_vec().join("; ") {
            why if why.is_empty() => "has an award of 0, so it keeps its input order".to_owned(),
            why if restarts > 0 => format!("in round {}, {why}", restarts + 1),
            why => why,
        };
        Explained { test, award: Some(award), restarts, why }
    }

    pub(super) fn left(test: usize) -> Explained {
        Explained {
            test,
            award: None,
            restarts: 0,
            why: "was left at the halt, so it keeps its input order".to_owned(),
        }
    }
}

/// Three significant digits, or all that stand before the point.
pub(crate) fn rounded(value: f64) -> String {
    if value.abs() >= 100.0 {
        return format!("{value:.0}");
    }
    format!("{value:.2e}").parse().map_or(value, |short: f64| short).to_string()
}
