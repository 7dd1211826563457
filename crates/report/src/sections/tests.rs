//! The table of tests. It travels as columns of numbered texts, and its script draws one screenful at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Drawing;
use crate::Error;
use crate::frame::data;
use crate::page::parse;
use crate::steps::{Step, events};
use crate::wording::{number, plain, printable};

/// Further tests are counted and not listed.
const MOST_CELLS: usize = 20_000_000;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// What the test came to.
    Outcome,
    /// The numbers of its causes, with commas between them.
    Causes,
    /// An input, or the test's name.
    Input,
    /// An expected output.
    Expected,
    /// Anything else.
    Note,
}

/// Tests in their order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tests {
    /// How many there are.
    count: usize,
    /// How many of them the columns may hold.
    listed: usize,
    #[serde(with = "indexmap::map::serde_seq")]
    columns: IndexMap<(Role, String), Column>,
    /// What unfolds below a test, by its index.
    details: BTreeMap<usize, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Column {
    /// The first is empty.
    texts: IndexSet<String>,
    /// For each test up to the last that has one, the index of its text.
    cells: Vec<u32>,
}

impl Default for Column {
    fn default() -> Column {
        Column { texts: IndexSet::from([String::new()]), cells: Vec::new() }
    }
}

impl Column {
    fn set(&mut self, test: usize, text: &str) {
        let text = if text.contains(char::is_control) { Cow::Owned(printable(text)) } else { Cow::Borrowed(text) };
        let index = self.texts.get_index_of(&*text).unwrap_or_else(|| self.texts.insert_full(text.into_owned()).0);
        self.cells.resize(self.cells.len().max(test + 1), 0);
        self.cells[test] = index as u32;
    }
}

type Members<'j> = IndexMap<Cow<'j, str>, &'j RawValue>;

#[derive(Deserialize)]
struct Listed<'j> {
    #[serde(borrow)]
    id: Cow<'j, str>,
    #[serde(default, borrow)]
    values: Members<'j>,
    #[serde(default, borrow)]
    spelled: Members<'j>,
    #[serde(default, borrow)]
    expect: Members<'j>,
    #[serde(default)]
    rules: IndexMap<String, Vec<usize>>,
    #[serde(default)]
    machine: String,
    steps: Option<Vec<Step>>,
}

/// Numbers keep all their digits.
fn cell(value: &RawValue) -> Cow<'_, str> {
    match value.get().strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(text) if text.contains('\\') => plain(&serde_json::from_str(value.get()).unwrap_or_default()).into(),
        text => text.unwrap_or(value.get()).into(),
    }
}

impl Tests {
    /// The name of the column of ids.
    pub const ID: &str = "id";

    /// Reads the JSON of `fewest gen`.
    pub fn of_suite(json: &[u8]) -> Result<Tests, Error> {
        #[derive(Deserialize)]
        struct Suite<'j> {
            #[serde(borrow)]
            tests: Vec<&'j RawValue>,
        }
        Tests::of_listed(&parse::<Suite>("the suite", json)?.tests)
    }

    /// Reads the items of its `tests`.
    pub(crate) fn of_listed(listed: &[&RawValue]) -> Result<Tests, Error> {
        let mut tests = Tests::default();
        for test in listed {
            let test: Listed = serde_json::from_str(test.get()).map_err(crate::page::damaged("the suite"))?;
            let at = tests.push();
            for (role, members) in [(Role::Input, &test.values), (Role::Expected, &test.expect)] {
                for (name, value) in members {
                    tests.set(at, role, name, &cell(test.spelled.get(name).unwrap_or(value)));
                }
            }
            let table = |name: &str| if test.rules.len() > 1 { format!("{name} ") } else { String::new() };
            let fired = test.rules.iter().map(|(name, rules)| table(name) + &rules.iter().join(" ")).join(", ");
            tests.set(at, Role::Note, "rules", &fired);
            if let Some(steps) = &test.steps {
                tests.set(at, Role::Input, "machine", &test.machine);
                tests.set(at, Role::Input, "steps", &steps.len().to_string());
                tests.set(at, Role::Input, "events", &events(steps));
                tests.set_detail(at, &steps.iter().zip(1..).map(|(own, number)| own.line(number)).join("\n"));
            }
            tests.set(at, Role::Note, Tests::ID, &test.id);
        }
        Ok(tests)
    }

    /// Appends a test without cells, and gives its index.
    pub fn push(&mut self) -> usize {
        self.listed += usize::from(self.listed == self.count && self.listed * self.columns.len() < MOST_CELLS);
        self.count += 1;
        self.count - 1
    }

    /// How many tests there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Fills a cell. A column appears with its first text.
    pub fn set(&mut self, test: usize, role: Role, name: &str, text: &str) {
        if !text.is_empty() && test < self.listed {
            self.columns.entry((role, name.to_owned())).or_default().set(test, text);
        }
    }

    /// So many tests without cells, which will have about so many columns.
    pub fn of_size(count: usize, columns: usize) -> Tests {
        Tests { count, listed: count.min(MOST_CELLS / columns.max(1)), ..Tests::default() }
    }

    /// Fills a column at once, which is quicker than cell by cell.
    pub fn add_column(&mut self, role: Role, name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let column = self.columns.entry((role, name.to_owned())).or_default();
        texts.into_iter().take(self.listed).enumerate().for_each(|(test, text)| column.set(test, text.as_ref()));
    }

    /// Gives a test some lines that unfold below it.
    pub fn set_detail(&mut self, test: usize, text: &str) {
        self.details.extend((!text.is_empty()).then(|| (test, text.lines().map(printable).join("\n"))));
    }

    pub(crate) fn get(&self, test: usize, role: Role, name: &str) -> Option<&str> {
        let column = self.columns.get(&(role, name.to_owned()))?;
        Some(column.texts.get_index(*column.cells.get(test)? as usize)?)
    }
}

impl Drawing for Tests {
    fn title(&self) -> String {
        "Tests".to_owned()
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn html(&self) -> Markup {
        html! {
            @if self.listed < self.count {
                p.note { "These are the first " (number(self.listed as u64)) " of " (number(self.count as u64)) "." }
            }
            noscript { p.warning { "The table of tests needs scripts." } }
            .tests.scripted {
                .tools {
                    input type="search" aria-label="Filter the tests" aria-keyshortcuts="/" autocomplete="off"
                        placeholder="Filter: any text, or name=value, name!=value";
                    @if self.columns.keys().any(|(role, _)| *role == Role::Outcome) {
                        label { input type="checkbox" autocomplete="off"; " Hide passes" }
                    }
                    span.pager {
                        output {}
                        button type="button" aria-label="Earlier tests" { "‹" }
                        button type="button" aria-label="Later tests" { "›" }
                    }
                }
                .scroll.whole tabindex="0" role="group" aria-label="Tests" { table {} }
                (data(self))
            }
        }
    }
}
