//! `fewest gen` for state machines.

use std::collections::BTreeSet;

use fewest::machines::drawing::Drawing;
use fewest::machines::goal::Obligation;
use fewest::machines::suite::{self, Test};
use fewest::machines::survey::{Reach, Survey};
use fewest::machines::tree::Tree;
use fewest::model::SuiteFormat;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Diagram;
use super::leaves::{self, Plan};
use crate::cli::outcome::{Failure, Verdict, bad_input};
use crate::cli::terminal;
use crate::cli::wording::{self, counted, printable};

/// The tests of all machines of a model.
pub struct Chosen<'s, 'm> {
    surveys: &'s [Survey<'m>],
    pub tests: Vec<Test<'m>>,
    covered: Vec<BTreeSet<Obligation>>,
    /// A line for each machine.
    pub account: String,
    /// If leaves are the goal, each machine's tree.
    trees: Vec<Tree<'m>>,
    /// With a fuzzy technique, each test's priority and its reasons.
    priorities: Vec<Option<(f64, String)>>,
}

/// What JSON has before the tests.
#[derive(Serialize)]
struct Head<M> {
    goal: String,
    machines: Vec<M>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trees: Vec<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    priorities: Vec<Json>,
}

impl<'s, 'm> Chosen<'s, 'm> {
    /// Adds to the `kept` tests until each machine has at most `most`, and warns of what they cannot cover.
    ///
    /// With a `plan`, the tests are leaves of the `trees`, of which each machine has one.
    pub fn generate(
        surveys: &'s [Survey<'m>],
        plan: Option<&Plan>,
        mut trees: Vec<Tree<'m>>,
        kept: &[Test<'m>],
        most: Option<usize>,
    ) -> Result<Chosen<'s, 'm>, Failure> {
        let (mut tests, mut lines, mut priorities) = (Vec::new(), Vec::new(), Vec::new());
        for (at, survey) in surveys.iter().enumerate() {
            let mut own = kept.iter().filter(|test| test.machine.name == survey.machine().name).cloned().collect_vec();
            let room = most.unwrap_or(usize::MAX).saturating_sub(own.len());
            if most.is_some_and(|most| own.len() > most) {
                terminal::say(&format!(
                    "warning: all {} stay, which is more than -n",
                    counted(own.len() as u64, "kept test")
                ));
            }
            let account = if let Some(plan) = plan {
                let leaves = plan.generate(&mut trees[at], &own, room)?;
                priorities.extend(own.iter().map(|_| None).chain(leaves.priorities));
                own.extend(leaves.tests);
                leaves.account
            } else {
                add_walks(survey, &mut own, room)
            };
            lines.push(super::prefix(surveys, survey) + &account);
            tests.extend(own);
        }
        let chosen = Chosen { account: lines.join("\n"), trees, priorities, ..Chosen::of(surveys, tests) };
        super::warn_about_rest(surveys, &chosen.covered, plan.is_none() && most.is_none());
        if plan.is_some_and(|plan| plan.explains) {
            let reasons =
                chosen.priorities.iter().zip(1..).filter_map(|(own, number)| Some((number, &own.as_ref()?.1)));
            terminal::say(&reasons.map(|(number, why)| printable(&format!("test {number}: {why}"))).join("\n"));
        }
        Ok(chosen)
    }

    /// Tests that come from elsewhere.
    pub fn of(surveys: &'s [Survey<'m>], tests: Vec<Test<'m>>) -> Chosen<'s, 'm> {
        let covered = super::coverage(surveys, tests.iter());
        Chosen { surveys, covered, tests, account: String::new(), trees: Vec::new(), priorities: Vec::new() }
    }

    /// It is a finding if not even a start could be tested.
    pub fn verdict(&self) -> Verdict {
        if self.tests.is_empty() { Verdict::Findings } else { Verdict::AllIsWell }
    }

    /// The content of a file that holds the tests.
    pub fn write(&self, format: SuiteFormat) -> Result<Vec<u8>, Failure> {
        let drawings = super::drawings(self.surveys, Some(&self.covered));
        let priority =
            |own: &Option<(f64, String)>| json!(own.as_ref().map(|own| json!({"priority": own.0, "why": own.1})));
        let has_priorities = self.priorities.iter().any(Option::is_some);
        let head = Head {
            goal: if self.trees.is_empty() { self.surveys[0].options.goal.to_string() } else { "leaves".to_owned() },
            machines: drawings.iter().filter(|_| format == SuiteFormat::Json).map(Drawing::json).collect(),
            trees: self.trees.iter().map(leaves::tree_json).collect(),
            priorities: self.priorities.iter().filter(|_| has_priorities).map(priority).collect(),
        };
        suite::write(&self.tests, format, head).map_err(bad_input)
    }

    /// The trees, or else the machines with what the tests cover.
    pub fn draw(&self, diagram: Diagram) -> Vec<u8> {
        if !self.trees.is_empty() {
            return diagram.draw_trees(&self.trees).into_bytes();
        }
        diagram.draw(&super::drawings(self.surveys, Some(&self.covered))).into_bytes()
    }
}

/// Adds at most `room` walks for what `tests` leave of the goal, and says what they all cover.
fn add_walks<'m>(survey: &Survey<'m>, tests: &mut Vec<Test<'m>>, room: usize) -> String {
    let generated = survey.generate_beside(tests);
    let is_shortest = generated.is_shortest && room >= generated.tests.len();
    tests.extend(generated.tests.into_iter().take(room));
    let covered: BTreeSet<_> = tests.iter().flat_map(Test::covered).collect();
    let owed = survey.owed(|reach| *reach != Reach::Never);
    let met = owed.iter().filter(|own| covered.contains(own)).count();
    let coverage = wording::coverage(tests.len(), met as u64, owed.len() as u64, survey.options.goal.noun());
    let coverage = crate::cli::mcdc::guards::account(survey, tests).unwrap_or(coverage);
    let steps = counted(tests.iter().map(Test::steps).sum::<usize>() as u64, "step");
    let proof = match tests.len() {
        1 if is_shortest => "; no walk can be shorter",
        2.. if is_shortest => "; no fewer tests will do, and so many cannot be shorter",
        _ => "",
    };
    format!("{coverage} in {steps}{proof}")
}
