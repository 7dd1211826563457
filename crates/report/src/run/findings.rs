//! The JSON of `run --json`, and its parts in words.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::tone;
use crate::steps::events_in;
use crate::wording::{Values, counted, number, plain, settings};
use crate::{Card, Role, Tests};

/// The value of a machine's test that holds its events.
const STEPS: &str = "steps";

const WITHOUT_ENVIRONMENT: &str = "Add the variables that the model or --env sets; reports leave them out.";

#[derive(Deserialize)]
pub(super) struct Findings {
    tests: u64,
    executions: u64,
    pub outcomes: IndexMap<String, u64>,
    complete: bool,
    default_fails: bool,
    base: Option<Values>,
    warnings: Vec<String>,
    pub changes: Vec<Change>,
    pub causes: Vec<Cause>,
    pub suspects: Vec<Suspect>,
    pub failures: Vec<Failure>,
}

#[derive(Deserialize)]
pub(super) struct Change {
    pub kind: String,
    pub text: String,
}

#[derive(Deserialize)]
pub(super) struct Suspect {
    pub values: Values,
    pub failing: u64,
    pub passing: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Cause {
    values: Values,
    spans: IndexMap<String, [Value; 2]>,
    needs: Values,
    rules: Vec<usize>,
    tables: Vec<String>,
    unless: Vec<Values>,
    outcome: String,
    pub detail: String,
    excerpt: String,
    pub id: String,
    command: Option<String>,
    reference_command: Option<String>,
    lacks_environment: bool,
    holds_everywhere: bool,
    failing_rows: u64,
    passing_rows: u64,
    pub tests: Vec<usize>,
}

#[derive(Deserialize)]
pub(super) struct Failure {
    pub test: usize,
    pub id: String,
    values: Box<serde_json::value::RawValue>,
    pub outcome: String,
    pub detail: String,
    pub excerpt: String,
    pub causes: Vec<usize>,
}

/// The values as a test that holds them spells them, since JSON has 3.1 for Python 3.10.
fn spelled(values: &Values, tests: &Tests, holder: Option<usize>) -> Vec<(String, String)> {
    let spell = |(name, value): (&String, &Value)| {
        let own = holder.and_then(|test| tests.get(test.checked_sub(1)?, Role::Input, name));
        let own = own.filter(|own| value.is_number() && own.trim_start_matches('~').parse().ok() == value.as_f64());
        let steps = (name == STEPS).then(|| events_in(value)).flatten();
        (name.clone(), own.map(str::to_owned).or(steps).unwrap_or_else(|| plain(value)))
    };
    values.iter().map(spell).collect()
}

fn sentence(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

impl Findings {
    pub fn headline(&self) -> String {
        let (failed, all) = (self.failures.len() as u64, counted(self.tests, "test"));
        let mut line = match failed {
            0 if self.tests == 1 => "The one test passes".to_owned(),
            0 => format!("All {all} pass"),
            _ => format!("{} of {all} {} not pass", number(failed), if failed == 1 { "does" } else { "do" }),
        };
        line.extend(
            (!self.causes.is_empty()).then(|| format!(", with {}", counted(self.causes.len() as u64, "cause"))),
        );
        let changes = counted(self.changes.len() as u64, "change");
        line.extend((!self.changes.is_empty()).then(|| format!("; {changes} to the interface")));
        line
    }

    pub fn doubts(&self) -> Vec<String> {
        let is_cut = !self.complete && self.executions > self.tests;
        let cut = is_cut.then(|| "the search for causes ended early, so there may be more".to_owned());
        self.warnings.iter().cloned().chain(cut).collect()
    }

    pub fn about_causes(&self) -> String {
        let cost = format!("Finding them took {}.", counted(self.executions, "execution"));
        match (self.default_fails, &self.base) {
            _ if self.causes.iter().any(|own| !own.rules.is_empty() || own.values.contains_key(STEPS)) => cost,
            (false, _) => format!("Each is the least that fails, with everything else at its default. {cost}"),
            (true, None) => format!("The test with every default fails, and no test passes. {cost}"),
            (true, Some(base)) => format!(
                "The test with every default fails, so causes are changes to one that passes: {}. {cost}",
                settings(base)
            ),
        }
    }
}

impl Cause {
    pub fn card(&self, place: usize, tests: &Tests) -> Card {
        let rules =
            self.rules.iter().zip(&self.tables).map(|(rule, table)| format!("rule {rule} of {table}")).join(" or ");
        let tried = counted(self.failing_rows.saturating_add(self.passing_rows), "row");
        let how_often = match self.passing_rows {
            0 if self.holds_everywhere => format!(", beside every other value ({tried} tried)"),
            0 => format!(" ({tried} tried)"),
            _ => format!(" in {} of {tried} tried with it", number(self.failing_rows)),
        };
        let commands = [("Repeat", &self.command), ("Reference", &self.reference_command)];
        let shows = format!("Show its {}", counted(self.tests.len() as u64, "test")).replace(" 1 ", " ");
        let mut card = Card {
            label: format!("Cause {place}"),
            tone: tone(&self.outcome),
            title: match rules.is_empty() {
                true if self.values.is_empty() => "the defaults".to_owned(),
                true => String::new(),
                false => format!("{rules}, as for"),
            },
            values: spelled(&self.values, tests, self.tests.first().copied()),
            summary: sentence(&format!("{}{how_often}", self.detail)),
            excerpt: self.excerpt.clone(),
            commands: commands
                .into_iter()
                .filter_map(|(label, line)| Some((label.to_owned(), line.clone()?)))
                .collect(),
            note: if self.lacks_environment { WITHOUT_ENVIRONMENT } else { "" }.to_owned(),
            filter: (!self.tests.is_empty()).then(|| (shows, format!("cause={place}"))),
            ..Card::default()
        };
        card.add_fact("Needs", settings(&self.needs));
        for (name, [least, most]) in &self.spans {
            card.add_fact("Also with", format!("{name} from {} to {}", plain(least), plain(most)));
        }
        self.unless.iter().for_each(|cure| card.add_fact("But not with", settings(cure)));
        card
    }
}

impl Failure {
    pub fn settings(&self, tests: &Tests) -> Vec<(String, String)> {
        spelled(&serde_json::from_str(self.values.get()).unwrap_or_default(), tests, Some(self.test))
    }

    pub fn card(&self, tests: &Tests) -> Card {
        Card {
            label: format!("Test {}", number(self.test as u64)),
            tone: tone(&self.outcome),
            values: self.settings(tests),
            summary: sentence(&self.detail),
            excerpt: self.excerpt.clone(),
            ..Card::default()
        }
    }
}
