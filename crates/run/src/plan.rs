//! Makes a suite over a parameter model ready to run.

use fewest_logic::{Expr, Level, Value};
use fewest_model::{Choice, Parameter, Pick, Row, Space, Suite};
use itertools::Itertools;

use crate::causes::Moves;
use crate::{Named, Setting, Test, Values};

/// A model in which each alias is a value of its own, since a target may tell `Win` from `Windows`.
#[derive(Debug)]
pub struct Plan {
    space: Space,
    /// The level of each spelling of each value of each parameter.
    levels: Vec<Vec<Vec<Level>>>,
}

/// A test that gives each parameter a value.
#[derive(Clone, Debug)]
pub struct RowTest<'a> {
    space: &'a Space,
    id: String,
    row: Row,
}

/// A test that the constraints do not allow.
#[derive(Debug, thiserror::Error)]
#[error("test {} breaks the model's constraints", .0 + 1)]
pub struct InvalidTest(pub usize);

impl Plan {
    /// The plan for tests of `space`.
    pub fn new(space: &Space) -> Plan {
        let mut space = space.clone();
        let levels = space.parameters.iter_mut().map(split_aliases).collect_vec();
        space.constraints.iter_mut().for_each(|constraint| admit_aliases(&mut constraint.condition, &levels));
        Plan { space, levels }
    }

    /// The model with its aliases apart. Rows and causes have its levels.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Fills the open inputs of `suite`, with defaults as far as the constraints allow, and gives its tests.
    pub fn tests(&self, original: &Space, suite: &mut Suite) -> Result<Vec<RowTest<'_>>, InvalidTest> {
        let mut moves = Moves::new(original);
        let mut rows = Vec::with_capacity(suite.tests.len());
        for (at, test) in suite.tests.iter_mut().enumerate() {
            let fixed = test.iter().enumerate().filter_map(|(at, cell)| Some((at, cell.as_ref()?.level))).collect_vec();
            let mut row = moves.as_mut().and_then(|moves| moves.row_with(&fixed)).ok_or(InvalidTest(at))?;
            for (parameter, (cell, level)) in test.iter_mut().zip(&mut row).enumerate() {
                let pick = cell.unwrap_or(Pick { level: *level, alias: 0 });
                *cell = cell.or(Some(pick).filter(|_| !original.parameters[parameter].is_result));
                *level = self.levels[parameter][usize::from(pick.level)][usize::from(pick.alias)];
            }
            rows.push(row);
        }
        let test = |(row, id)| RowTest { space: &self.space, id, row };
        Ok(rows.into_iter().zip(suite.ids(original)).map(test).collect())
    }

    /// The tests with these rows, under the ids that a suite would give them.
    pub fn trials(&self, rows: &[Row]) -> Vec<RowTest<'_>> {
        let picks = |row: &Row| row.iter().map(|&level| Some(Pick { level, alias: 0 })).collect();
        let ids = Suite { tests: rows.iter().map(picks).collect(), ..Suite::default() }.ids(&self.space);
        let unnumbered = |id: String| id.split('-').take(1).collect();
        rows.iter()
            .zip(ids)
            .map(|(row, id)| RowTest { space: &self.space, id: unnumbered(id), row: row.clone() })
            .collect()
    }

    /// Settings as a report gives them.
    pub fn named(&self, settings: &[Setting]) -> Vec<Named> {
        let of = |at: usize| &self.space.parameters[at];
        settings.iter().map(|&(at, level)| named((&of(at).name, &of(at).choices[usize::from(level)]))).collect()
    }
}

/// Moves each alias to a new value at the end, and gives the level of each spelling.
fn split_aliases(parameter: &mut Parameter) -> Vec<Vec<Level>> {
    let mut levels = Vec::new();
    for level in 0..parameter.choices.len() {
        let mut own = vec![level as Level];
        for alias in parameter.choices[level].spellings.split_off(1) {
            let has_room = parameter.choices.len() < usize::from(Level::MAX - 1);
            own.push(if has_room { parameter.choices.len() } else { level } as Level);
            let alias = Choice { spellings: vec![alias], ..parameter.choices[level].clone() };
            parameter.choices.extend(has_room.then_some(alias));
        }
        levels.push(own);
    }
    levels
}

/// An alias keeps its value, so only conditions that name levels need to learn of it.
fn admit_aliases(expr: &mut Expr, levels: &[Vec<Vec<Level>>]) {
    expr.change_levels(&|parameter, among| {
        let all = among.iter().filter_map(|&level| levels[parameter].get(usize::from(level)));
        *among = all.flatten().copied().sorted().dedup().collect();
    });
}

/// What the target sees: no mark of a negative value, and nothing for a parameter that does not apply.
fn text(choice: &Choice) -> &str {
    let spelling = &choice.spellings[0];
    match choice.value {
        Value::Null => "",
        _ => spelling.strip_prefix('~').filter(|_| choice.is_negative).unwrap_or(spelling),
    }
}

/// The value in its own type, or the alias that stands for it.
fn typed(choice: &Choice) -> serde_json::Value {
    let (own, text) = (choice.json(), text(choice));
    let is_same_number = || text.parse::<f64>().ok() == own.as_f64();
    match choice.value {
        Value::Text(_) => text.into(),
        Value::Int(_) | Value::Real(_) if !is_same_number() => text.parse().map_or(own, serde_json::Value::Number),
        _ => own,
    }
}

fn named((name, choice): (&String, &Choice)) -> Named {
    Named { name: name.clone(), value: typed(choice), text: choice.spellings[0].clone() }
}

impl RowTest<'_> {
    /// Its levels in the plan's space.
    pub fn row(&self) -> &Row {
        &self.row
    }

    /// The value of a parameter.
    pub fn choice(&self, parameter: usize) -> &Choice {
        &self.space.parameters[parameter].choices[usize::from(self.row[parameter])]
    }

    fn inputs(&self) -> impl Iterator<Item = (&String, &Choice)> {
        let inputs = self.space.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_result);
        inputs.map(|(at, parameter)| (&parameter.name, self.choice(at)))
    }
}

impl Test for RowTest<'_> {
    fn id(&self) -> &str {
        &self.id
    }

    fn values(&self) -> Values {
        self.inputs().map(|(name, choice)| (name.clone(), typed(choice))).collect()
    }

    fn named(&self) -> Vec<Named> {
        self.inputs().map(named).collect()
    }

    fn text(&self, parameter: usize) -> String {
        text(self.choice(parameter)).to_owned()
    }

    fn arguments(&self, parameter: usize) -> Vec<String> {
        self.choice(parameter).args.clone().unwrap_or_else(|| vec![self.text(parameter)])
    }
}
