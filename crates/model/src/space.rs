//! A parameter model, whatever syntax it came from.

use fewest_logic::{Expr, Level, Value};

use crate::Range;

/// One test: a level for each parameter, in model order.
pub type Row = Vec<Level>;

/// A test in which some cells are left open.
pub type PartialRow = Vec<Option<Level>>;

/// Parameters, the constraints between them, and which of them are combined how strongly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space {
    /// The parameters, in the model's order. Expressions number them the same way.
    pub parameters: Vec<Parameter>,
    /// What every test must satisfy.
    pub constraints: Vec<Constraint>,
    /// Parameters that have a strength of their own.
    pub groups: Vec<Group>,
    /// The strength that the model asks for, if it names one.
    pub strength: Option<usize>,
    /// Tests that the model itself says must appear.
    pub seeds: Vec<PartialRow>,
}

/// One thing that a test chooses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    /// The name, as the model spells it.
    pub name: String,
    /// The values to choose from; at least one, and fewer than `Level::MAX`.
    pub choices: Vec<Choice>,
    /// The value that stands for "nothing special".
    pub default: Level,
    /// The size of the combinations that this parameter leads, if not the suite's strength.
    pub strength: Option<usize>,
    /// A result is never combined: it shows the value that the constraints force, if any.
    pub is_result: bool,
    /// The range that the valid values are taken from, if the model gives one.
    pub range: Option<Range>,
}

/// One value of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// What constraints and JSON see. `Null` when a conditional parameter does not apply.
    pub value: Value,
    /// How the value prints, negative prefix included. Later entries are aliases.
    pub spellings: Vec<String>,
    /// An invalid input. A test holds at most one, as the first would mask the second.
    pub is_negative: bool,
    /// How much the value is preferred where coverage leaves the choice open.
    pub weight: u32,
    /// The arguments that the value stands for in a command, if not itself.
    pub args: Option<Vec<String>>,
}

/// A condition that every test must satisfy.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    /// The condition.
    pub condition: Expr,
    /// Where the model states it.
    pub origin: Origin,
}

/// Where a constraint stands in its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The line, counted from 1; 0 for a constraint that came from no file.
    pub line: usize,
    /// The constraint as it was written.
    pub text: String,
}

/// Parameters that are combined with each other at a strength of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The members.
    pub parameters: Vec<usize>,
    /// The strength within the group; the suite's if `None`.
    pub strength: Option<usize>,
    /// As in a PICT sub-model: no combination takes more members than the group's strength.
    pub is_submodel: bool,
}

impl Choice {
    /// An ordinary value with one spelling.
    pub fn new(value: Value, spelling: impl Into<String>) -> Choice {
        Choice { value, spellings: vec![spelling.into()], is_negative: false, weight: 1, args: None }
    }
}

impl Parameter {
    /// An ordinary parameter whose default is its first value.
    pub fn new(name: impl Into<String>, choices: Vec<Choice>) -> Parameter {
        Parameter { name: name.into(), choices, ..Parameter::default() }
    }
}

impl Space {
    /// Each parameter's values, in the form that the evaluator and the solver take.
    pub fn domains(&self) -> Vec<Vec<Value>> {
        let values = |parameter: &Parameter| parameter.choices.iter().map(|choice| choice.value.clone()).collect();
        self.parameters.iter().map(values).collect()
    }
}
