//! `fewest gen` for state machines.

use std::collections::BTreeSet;

use fewest::machines::drawing::Drawing;
use fewest::machines::goal::Obligation;
use fewest::machines::suite::{self, Test};
use fewest::machines::survey::{Reach, Survey};
use fewest::model::SuiteFormat;
use itertools::Itertools;
use serde_json::json;

use super::Diagram;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::wording::{self, counted};

/// The tests of all machines of a model.
pub struct Chosen<'s, 'm> {
    surveys: &'s [Survey<'m>],
    pub tests: Vec<Test<'m>>,
    covered: Vec<BTreeSet<Obligation>>,
    /// A line for each machine.
    pub account: String,
}

impl<'s, 'm> Chosen<'s, 'm> {
    /// Generates at most `most` tests for each machine, and warns of what they cannot cover.
    pub fn generate(surveys: &'s [Survey<'m>], most: Option<usize>) -> Chosen<'s, 'm> {
        let (mut tests, mut lines) = (Vec::new(), Vec::new());
        for survey in surveys {
            let mut generated = survey.generate();
            generated.is_shortest &= most.is_none_or(|most| most >= generated.tests.len());
            generated.tests.truncate(most.unwrap_or(usize::MAX));
            let covered: BTreeSet<_> = generated.tests.iter().flat_map(Test::covered).collect();
            let owed = survey.owed(|reach| *reach != Reach::Never);
            let met = owed.iter().filter(|own| covered.contains(own)).count();
            let coverage =
                wording::coverage(generated.tests.len(), met as u64, owed.len() as u64, survey.options.goal.noun());
            let steps = counted(generated.tests.iter().map(Test::steps).sum::<usize>() as u64, "step");
            let proof = match generated.tests.len() {
                1 if generated.is_shortest => "; no walk can be shorter",
                2.. if generated.is_shortest => "; no fewer tests will do, and so many cannot be shorter",
                _ => "",
            };
            lines.push(format!("{}{coverage} in {steps}{proof}", super::prefix(surveys, survey)));
            tests.extend(generated.tests);
        }
        let chosen = Chosen { account: lines.join("\n"), ..Chosen::of(surveys, tests) };
        super::warn_about_rest(surveys, &chosen.covered);
        chosen
    }

    /// Tests that come from elsewhere.
    pub fn of(surveys: &'s [Survey<'m>], tests: Vec<Test<'m>>) -> Chosen<'s, 'm> {
        Chosen { surveys, covered: super::coverage(surveys, tests.iter()), tests, account: String::new() }
    }

    /// It is a finding if not even a start could be tested.
    pub fn verdict(&self) -> Verdict {
        if self.tests.is_empty() { Verdict::Findings } else { Verdict::AllIsWell }
    }

    /// The content of a file that holds the tests.
    pub fn write(&self, format: SuiteFormat) -> Result<Vec<u8>, Failure> {
        let drawings = super::drawings(self.surveys, Some(&self.covered));
        let machines = drawings.iter().filter(|_| format == SuiteFormat::Json).map(Drawing::json).collect_vec();
        let mut head = json!({"goal": self.surveys[0].options.goal.to_string()});
        head["machines"] = machines.into();
        suite::write(&self.tests, format, head).map_err(|error| Failure::BadInput(error.to_string()))
    }

    /// The machines, with what the tests cover.
    pub fn draw(&self, diagram: Diagram) -> Vec<u8> {
        diagram.draw(&super::drawings(self.surveys, Some(&self.covered))).into_bytes()
    }
}
