//! Suites of tests over a parameter model, and their files.

mod delimited;
mod format;
mod ids;
mod json;
mod markdown;
mod read;
mod spelling;
mod workbook;

use fewest_logic::{Level, Value};

pub use delimited::unguarded;
pub use format::{SuiteFormat, WriteError};
pub use ids::test_ids;
pub use json::github_matrix;
pub use read::{Stray, SuiteFile, parse_suite, read_suite};

use crate::{Cell, Choice, Diagnostic, Grid, Parameter, PartialRow, Source, Space};

/// How a cell without a value prints.
const OPEN: &str = "?";

/// A value in a test, under one of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Which of the parameter's values it is.
    pub level: Level,
    /// Which of the value's spellings stands for it.
    pub alias: u16,
}

/// A column that belongs to the user and not to the model, such as a verdict or a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnColumn {
    /// The heading, which may be empty.
    pub name: String,
    /// One text for each of the first tests; later tests have none.
    pub cells: Vec<String>,
}

/// Tests as they are spelled in a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite {
    /// Each test has a cell for each parameter, in model order.
    pub tests: Vec<Vec<Option<Pick>>>,
    /// Columns that tables show after the parameters.
    pub own_columns: Vec<OwnColumn>,
    /// For a parameter with a dense range, the number that each test has in place of a listed value.
    ///
    /// The cell in `tests` is open then. Other parameters need no entries.
    pub numbers: Vec<Vec<Option<Value>>>,
}

impl Suite {
    /// Spells `rows`, so that the aliases of each value take turns.
    pub fn new(space: &Space, rows: &[PartialRow]) -> Suite {
        Suite::after(space, rows, &Suite::default(), &[])
    }

    /// Spells `rows`, among which test `i` of `earlier` became row `places[i]`.
    ///
    /// A value that stayed keeps its spelling, so that a test that did not change keeps its id.
    pub fn after(space: &Space, rows: &[PartialRow], earlier: &Suite, places: &[usize]) -> Suite {
        let mut sources = vec![None; rows.len()];
        for (test, &place) in earlier.tests.iter().zip(places) {
            sources[place].get_or_insert(test);
        }
        let mut rotations: Vec<_> = space.parameters.iter().map(spelling::Rotation::new).collect();
        let mut spell = |row: &PartialRow, source: Option<&Vec<Option<Pick>>>| {
            let cells = row.iter().zip(&mut rotations).enumerate();
            cells.map(|(at, (cell, rotation))| Some(rotation.pick((*cell)?, source.and_then(|old| old[at])))).collect()
        };
        let tests = rows.iter().zip(sources).map(|(row, source)| spell(row, source)).collect();
        Suite { tests, ..Suite::default() }
    }

    /// A table of texts that belong to no parameter model. Write it with an empty [`Space`].
    pub fn of_columns(own_columns: Vec<OwnColumn>) -> Suite {
        let count = own_columns.iter().map(|column| column.cells.len()).max().unwrap_or(0);
        Suite { tests: vec![Vec::new(); count], own_columns, numbers: Vec::new() }
    }

    /// The unlisted number that a test has for a parameter, if any.
    pub fn number(&self, test: usize, parameter: usize) -> Option<&Value> {
        self.numbers.get(parameter)?.get(test)?.as_ref()
    }

    /// Makes `space` list the suite's [`numbers`](Suite::numbers), so that all its cells are levels.
    pub fn list_numbers(&mut self, space: &mut Space) -> Result<(), Diagnostic> {
        for (at, numbers) in std::mem::take(&mut self.numbers).into_iter().enumerate() {
            if numbers.iter().all(Option::is_none) {
                continue;
            }
            let before = space.parameters[at].choices.clone();
            space.list_also(at, numbers.iter().flatten().cloned().collect())?;
            let meanings = spelling::meanings(&space.parameters[at]);
            for (test, number) in self.tests.iter_mut().zip(numbers.iter().chain(std::iter::repeat(&None))) {
                let listed =
                    test[at].map(|pick| before[usize::from(pick.level)].spellings[usize::from(pick.alias)].clone());
                let written = listed.or_else(|| number.as_ref().map(crate::range::spelling));
                test[at] = written.and_then(|written| meanings.get(written.as_str()).copied());
            }
        }
        Ok(())
    }

    /// The tests without their spellings.
    pub fn rows(&self) -> Vec<PartialRow> {
        self.tests.iter().map(|test| test.iter().map(|cell| cell.map(|pick| pick.level)).collect()).collect()
    }
}

impl Grid {
    /// The tables of a Markdown page.
    pub fn of_markdown(source: &Source) -> Vec<Grid> {
        markdown::tables(source).into_iter().map(|rows| Grid::new(source.clone(), rows)).collect()
    }
}

impl Pick {
    /// How the value prints.
    pub fn spelling(self, parameter: &Parameter) -> &str {
        &parameter.choices[usize::from(self.level)].spellings[usize::from(self.alias)]
    }
}

/// Something that is worked out once for each spelling of each value, and then looked up for each cell.
struct PerPick<'s, T> {
    suite: &'s Suite,
    listed: Vec<Vec<Vec<T>>>,
    /// The same for each of the suite's unlisted numbers.
    numbers: Vec<Vec<Option<T>>>,
}

impl<'s, T> PerPick<'s, T> {
    fn new(space: &Space, suite: &'s Suite, work_out: impl Fn(&Parameter, Pick) -> T) -> PerPick<'s, T> {
        let of_parameter = |parameter: &Parameter| {
            let of_level = |level, aliases| (0..=u16::MAX).take(aliases).map(move |alias| Pick { level, alias });
            let picks =
                parameter.choices.iter().zip(0..).map(|(choice, level)| of_level(level, choice.spellings.len()));
            picks.map(|picks| picks.map(|pick| work_out(parameter, pick)).collect()).collect()
        };
        let of_numbers = |(parameter, numbers): (&Parameter, &Vec<Option<Value>>)| {
            let mut alone = Parameter::new(&parameter.name, Vec::new());
            let mut of_number = |number: &Value| {
                alone.choices.clear();
                alone.choices.push(Choice::of_number(number.clone()));
                work_out(&alone, Pick { level: 0, alias: 0 })
            };
            numbers.iter().map(|number| number.as_ref().map(&mut of_number)).collect()
        };
        let numbers = space.parameters.iter().zip(&suite.numbers).map(of_numbers).collect();
        PerPick { suite, listed: space.parameters.iter().map(of_parameter).collect(), numbers }
    }

    /// What belongs to a test's cell, unless that is open.
    fn get(&self, test: usize, parameter: usize) -> Option<&T> {
        match self.suite.tests[test][parameter] {
            Some(pick) => Some(&self.listed[parameter][usize::from(pick.level)][usize::from(pick.alias)]),
            None => self.numbers.get(parameter)?.get(test)?.as_ref(),
        }
    }

    /// The same for each cell of a test that is not open.
    fn of_test(&self, test: usize) -> impl Iterator<Item = &T> {
        (0..self.listed.len()).filter_map(move |parameter| self.get(test, parameter))
    }
}

/// Hands `line` the header and then each test, with every cell passed through `escape`.
fn for_each_line<E>(
    space: &Space,
    suite: &Suite,
    escape: impl Fn(&str) -> String,
    mut line: impl FnMut(&[&str]) -> Result<(), E>,
) -> Result<(), E> {
    let names = space.parameters.iter().map(|parameter| &parameter.name);
    let header: Vec<String> = names.chain(suite.own_columns.iter().map(|own| &own.name)).map(|n| escape(n)).collect();
    line(&header.iter().map(String::as_str).collect::<Vec<_>>())?;

    let texts = PerPick::new(space, suite, |parameter, pick| escape(pick.spelling(parameter)));
    let own: Vec<Vec<String>> =
        suite.own_columns.iter().map(|own| own.cells.iter().map(|cell| escape(cell)).collect()).collect();
    let mut cells: Vec<&str> = Vec::with_capacity(header.len());
    for (row, test) in suite.tests.iter().enumerate() {
        cells.clear();
        cells.extend((0..test.len()).map(|at| texts.get(row, at).map_or(OPEN, String::as_str)));
        cells.extend(own.iter().map(|column| column.get(row).map_or("", String::as_str)));
        line(&cells)?;
    }
    Ok(())
}

/// A cell's text with any space around it, which may be part of a value.
fn whole_text(cell: &Cell) -> &str {
    cell.padded.as_deref().unwrap_or(&cell.text)
}
