//! `fewest cover` for state machines.

use std::collections::BTreeSet;
use std::path::Path;

use fewest::machines::drawing::Drawing;
use fewest::machines::goal::{Goal, Obligation};
use fewest::machines::read::Model;
use fewest::machines::suite::{Recorded, Refusal};
use fewest::machines::survey::{Options, Reach, Survey};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Diagram, cover_leaves};
use crate::cli::answer::{JSON_VERSION, Outlets, and_invalid};
use crate::cli::flags::goal::GoalFlags;
use crate::cli::flags::{self, refuse};
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::{self, printable};

/// A suite, and all that was found out about it.
struct Measured<'s, 'm> {
    surveys: &'s [Survey<'m>],
    goal: Goal,
    tests: Vec<Recorded<'m>>,
    covered: Vec<BTreeSet<Obligation>>,
    /// How many obligations are met.
    met: usize,
    missing: Vec<(&'s Survey<'m>, Obligation)>,
    most_listed: usize,
}

pub fn run(
    model: &Model,
    named: &ModelFlags,
    goal: &GoalFlags,
    suite: &Path,
    diagram: Option<Diagram>,
    outlets: Outlets,
) -> Result<Verdict, Failure> {
    let (is_leaves, goal) = (matches!(goal.goal, Some(flags::goal::Goal::Leaves)), goal.for_machines()?);
    refuse(&[named.machines.for_leaves()][..usize::from(!is_leaves)], "is for --goal leaves")?;
    let mut trees = named.machines.trees(model, is_leaves);
    let surveys = named.machines.survey_beside(model, &mut trees, Options { goal, ..Options::default() });
    let tests = super::read_tests(model, &surveys, suite, true)?;
    let covered = super::coverage(&surveys, tests.iter().map(|recorded| &recorded.test));
    super::warn_about_rest(&surveys, &covered, false);
    for (recorded, number) in tests.iter().zip(1..) {
        if let Some((step, Refusal::Guess(why))) = &recorded.refusal {
            terminal::say(&printable(&format!("warning: test {number} counts only up to step {step}, as {why}")));
        }
    }
    let missing = surveys.iter().zip(&covered).flat_map(|(survey, covered)| {
        let owed = survey.owed(|reach| *reach == Reach::Certain);
        owed.into_iter().filter(|own| !covered.contains(own)).map(move |own| (survey, own))
    });
    let (missing, met) = (missing.collect(), covered.iter().flatten().filter(|&&own| goal.owes(own)).count());
    let most_listed = outlets.most_listed();
    let measured = Measured { surveys: &surveys, goal, tests, covered, met, missing, most_listed };
    if is_leaves {
        let leaves = cover_leaves::Measured::new(&surveys, trees, &measured.tests);
        return measured.show_leaves(&leaves, diagram, outlets);
    }
    let output = match diagram {
        Some(diagram) => diagram.draw(&super::drawings(&surveys, Some(&measured.covered))),
        None if outlets.is_json => format!("{}\n", measured.json()),
        None => measured.text(),
    };
    terminal::print(output.as_bytes())?;
    let (line, is_well) = (measured.closing_line(), measured.missing.is_empty() && measured.invalid().count() == 0);
    let page = outlets.page("cover", &line, is_well);
    let rest = outlets.beyond_list(measured.missing.len() as u64, "that are missing");
    super::report(outlets.pages, page, || Ok(measured.json().to_string().into()))?;
    terminal::say(&(line + &rest));
    Ok(Verdict::of(is_well))
}

impl Measured<'_, '_> {
    /// The number of each invalid test, its step at fault, and what is wrong there.
    fn invalid(&self) -> impl Iterator<Item = (usize, usize, &String)> {
        self.tests.iter().zip(1..).filter_map(|(recorded, number)| match &recorded.refusal {
            Some((step, Refusal::Invalid(why))) => Some((number, *step, why)),
            _ => None,
        })
    }

    fn invalid_lines(&self) -> impl Iterator<Item = String> {
        self.invalid().map(|(number, step, why)| format!("invalid: test {number}, step {step}: {why}"))
    }

    fn show_leaves(
        &self,
        leaves: &cover_leaves::Measured,
        diagram: Option<Diagram>,
        outlets: Outlets,
    ) -> Result<Verdict, Failure> {
        let output = match diagram {
            Some(diagram) => diagram.draw_trees(&leaves.trees),
            None if outlets.is_json => {
                let mut json = self.json();
                leaves.fill(&mut json, self.most_listed);
                format!("{json}\n")
            }
            None => {
                let missing =
                    leaves.paths().take(self.most_listed).map(|(name, path)| format!("missing: {name}: {path}"));
                self.invalid_lines().chain(missing).map(|line| printable(&line) + "\n").collect()
            }
        };
        terminal::print(output.as_bytes())?;
        let is_well = leaves.missing.is_empty() && self.invalid().count() == 0;
        let line = leaves.account.clone() + &and_invalid(self.invalid().count());
        let page = outlets.page("cover", &line, is_well);
        let rest = outlets.beyond_list(leaves.missing.len() as u64, "that are missing");
        super::report(outlets.pages, page, || Ok(self.json().to_string().into()))?;
        terminal::say(&(line + &rest));
        Ok(Verdict::of(is_well))
    }

    fn text(&self) -> String {
        let missing = self.missing.iter().take(self.most_listed).map(|&(survey, own)| {
            let (machine, prefix) = (survey.machine(), super::prefix(self.surveys, survey));
            format!("missing: {prefix}{} ({})", machine.name_of(own), machine.site_of(own))
        });
        self.invalid_lines().chain(missing).map(|line| printable(&line) + "\n").collect()
    }

    fn json(&self) -> Json {
        let named =
            |survey: &Survey, own| json!({"machine": survey.machine().name, "id": survey.machine().name_of(own)});
        let rest = |is_such: fn(&Reach) -> bool| {
            let all = self.surveys.iter().zip(&self.covered).flat_map(|(survey, covered)| {
                survey.owed(is_such).into_iter().filter(|own| !covered.contains(own)).map(move |own| named(survey, own))
            });
            all.take(self.most_listed).collect::<Json>()
        };
        let walk = |Recorded { test, .. }: &Recorded| {
            let taken =
                test.moves.iter().flat_map(|own| &own.1.transitions).map(|&own| &test.machine.transitions[own].name);
            json!({"machine": test.machine.name, "transitions": taken.collect_vec()})
        };
        json!({
            "version": JSON_VERSION,
            "kind": "machine",
            "goal": self.goal.to_string(),
            "tests": self.tests.len(),
            "required": self.met + self.missing.len(),
            "covered": self.met,
            "invalid": self.invalid().map(|invalid| invalid.0).collect_vec(),
            "missing": rest(|reach| *reach == Reach::Certain),
            "unreachable": rest(|reach| *reach == Reach::Never),
            "undecided": rest(|reach| matches!(reach, Reach::Undecided(_))),
            "walks": self.tests.iter().map(walk).collect::<Json>(),
            "machines": super::drawings(self.surveys, Some(&self.covered)).iter().map(Drawing::json).collect_vec(),
        })
    }

    fn closing_line(&self) -> String {
        let required = self.met + self.missing.len();
        wording::coverage(self.tests.len(), self.met as u64, required as u64, self.goal.noun())
            + &and_invalid(self.invalid().count())
    }
}
