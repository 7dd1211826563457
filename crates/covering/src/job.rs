//! Turns a model into the arrays that have to be built.
//!
//! A test holds at most one negative value and then counts only for that value's combinations. So a model is one job
//! for its positive values, and one more, a strength lower, for each negative value.

use std::cmp::Reverse;

use fewest_logic::{Expr, Level, Value};
use fewest_model::{Block, PartialRow, Quota, Row, Space};
use itertools::Itertools;

use crate::rules::{Oracle, Rules};
use crate::shape::{Cell, Shape};

/// A parameter, and those of its levels that an array uses.
#[derive(Clone, Debug)]
pub struct Column {
    pub parameter: usize,
    pub levels: Vec<Level>,
}

/// One array to build. After the filler, its columns go from largest to smallest and have only levels that can occur.
#[derive(Debug)]
pub struct Job {
    pub rules: Rules,
    pub blocks: Vec<Block>,
    /// Some valid row.
    pub witness: Row,
    /// What each column after the filler stands for.
    pub columns: Vec<Column>,
    /// The parameter and level of the negative value that all rows hold.
    pub negative: Option<(usize, Level)>,
}

impl Job {
    /// The jobs of a model, the positive one first. Those without a valid row are left out.
    pub fn all(space: &Space, strength: usize) -> Vec<Job> {
        let blocks = space.blocks(strength);
        let negatives = space.parameters.iter().enumerate().flat_map(|(index, parameter)| {
            parameter
                .choices
                .iter()
                .positions(|choice| choice.is_negative)
                .map(move |level| Some((index, level as Level)))
        });
        std::iter::once(None).chain(negatives).filter_map(|negative| Job::new(space, &blocks, negative)).collect()
    }

    fn new(space: &Space, blocks: &[Block], negative: Option<(usize, Level)>) -> Option<Job> {
        let blocks = match negative {
            None => blocks.to_vec(),
            Some((parameter, _)) => blocks.iter().filter_map(|block| around(block, parameter)).collect(),
        };
        let mut columns = Vec::new();
        for (parameter, choices) in space.parameters.iter().map(|parameter| &parameter.choices).enumerate() {
            let levels = match negative {
                Some((own, level)) if own == parameter => vec![level],
                _ => choices.iter().positions(|choice| !choice.is_negative).map(|level| level as Level).collect(),
            };
            columns.push(Column { parameter, levels });
        }
        if columns.iter().any(|column| column.levels.is_empty()) {
            return None;
        }

        let mut witness = columns.iter().map(|column| column.levels[0]).collect_vec();
        if !space.constraints.is_empty() {
            let rules = rules_on(space, &columns);
            let mut oracle = Oracle::new(&rules)?;
            let possible = oracle.possible_levels();
            for (index, column) in columns.iter_mut().enumerate() {
                witness[index] = column.levels[usize::from(oracle.witness()[index + 1])];
                column.levels = possible[index + 1].iter().map(|&level| column.levels[usize::from(level)]).collect();
            }
        }
        columns.sort_by_key(|column| (space.parameters[column.parameter].is_result, Reverse(column.levels.len())));

        let places = places_of(&columns);
        let renumbered =
            |parameters: &[usize]| parameters.iter().map(|&parameter| places[parameter]).sorted().collect();
        let blocks = blocks.iter().map(|block| Block {
            parameters: renumbered(&block.parameters),
            strength: block.strength,
            quotas: block
                .quotas
                .iter()
                .map(|quota| Quota { parameters: renumbered(&quota.parameters), ..*quota })
                .collect(),
        });
        let mut job =
            Job { rules: rules_on(space, &columns), blocks: blocks.collect(), witness: vec![0], columns, negative };
        job.witness.extend(job.cells(&witness.into_iter().map(Some).collect()).iter().map(|cell| cell.level));
        Some(job)
    }

    /// A job with columns of these sizes, which do not rise, and no constraints.
    pub fn unconstrained(strength: usize, sizes: &[usize]) -> Job {
        let (columns, domains) = (sizes.len(), [1].iter().chain(sizes).map(|&size| vec![Value::Null; size]));
        Job {
            rules: Rules::new(domains.collect(), Vec::new()),
            blocks: vec![Block {
                parameters: (1..=columns).collect(),
                strength: strength.min(columns),
                quotas: Vec::new(),
            }],
            witness: vec![0; columns + 1],
            columns: Vec::new(),
            negative: None,
        }
    }

    pub fn shape(&self) -> &Shape {
        &self.rules.shape
    }

    pub fn oracle(&self) -> Oracle<'_> {
        Oracle::with_witness(&self.rules, self.witness.clone())
    }

    /// The cells for a test's values, without those that cannot occur in this job.
    pub fn cells(&self, test: &PartialRow) -> Vec<Cell> {
        let cell = |(index, column): (usize, &Column)| {
            let level = column.levels.binary_search(&test[column.parameter]?).ok()?;
            Some(Cell::new(index + 1, level as Level))
        };
        self.columns.iter().enumerate().filter_map(cell).collect()
    }

    /// The test that a row stands for.
    pub fn test(&self, row: &[Level]) -> PartialRow {
        let mut test = vec![None; self.columns.len()];
        for (column, &level) in self.columns.iter().zip(&row[1..]) {
            test[column.parameter] = Some(column.levels[usize::from(level)]);
        }
        test
    }
}

/// The sets of `block` that hold `parameter`, with it left out where that leaves anything.
fn around(block: &Block, parameter: usize) -> Option<Block> {
    block.parameters.binary_search(&parameter).ok()?;
    if block.strength == 1 {
        return block.contains(&[parameter]).then(|| Block {
            parameters: vec![parameter],
            strength: 1,
            quotas: Vec::new(),
        });
    }
    let mut quotas = block.quotas.clone();
    for quota in quotas.iter_mut().filter(|quota| quota.parameters.contains(&parameter)) {
        (quota.least, quota.most) = (quota.least.saturating_sub(1), quota.most.checked_sub(1)?);
    }
    let parameters = block.parameters.iter().copied().filter(|&other| other != parameter).collect();
    Some(Block { parameters, strength: block.strength - 1, quotas })
}

/// The column of each parameter.
fn places_of(columns: &[Column]) -> Vec<usize> {
    let mut places = vec![0; columns.len()];
    columns.iter().enumerate().for_each(|(index, column)| places[column.parameter] = index + 1);
    places
}

fn rules_on(space: &Space, columns: &[Column]) -> Rules {
    let values = |column: &Column| {
        let choices = &space.parameters[column.parameter].choices;
        column.levels.iter().map(|&level| choices[usize::from(level)].value.clone()).collect()
    };
    let domains = std::iter::once(vec![Value::Null]).chain(columns.iter().map(values)).collect();
    let places = places_of(columns);
    let conjuncts = space.constraints.iter().flat_map(|constraint| constraint.condition.conjuncts());
    Rules::new(domains, conjuncts.map(|conjunct| restated(conjunct, columns, &places)).collect())
}

/// An expression about parameters, as one about columns. Columns with one level drop out, so they link nothing.
fn restated(expr: &Expr, columns: &[Column], places: &[usize]) -> Expr {
    let boxed = |operand: &Expr| Box::new(restated(operand, columns, places));
    let each = |operands: &[Expr]| operands.iter().map(|operand| restated(operand, columns, places)).collect();
    match expr {
        Expr::Const(_) => expr.clone(),
        Expr::Var(parameter) => Expr::Var(places[*parameter]),
        Expr::Among(parameter, levels) => {
            let used = &columns[places[*parameter] - 1].levels;
            let kept =
                levels.iter().filter_map(|level| used.binary_search(level).ok()).map(|at| at as Level).collect_vec();
            if kept.is_empty() || kept.len() == used.len() {
                Expr::Const(Value::Bool(!kept.is_empty()))
            } else {
                Expr::Among(places[*parameter], kept)
            }
        }
        Expr::Not(operand) => Expr::Not(boxed(operand)),
        Expr::And(operands) => Expr::And(each(operands)),
        Expr::Or(operands) => Expr::Or(each(operands)),
        Expr::Iff(left, right) => Expr::Iff(boxed(left), boxed(right)),
        Expr::Compare(comparison, left, right) => Expr::Compare(*comparison, boxed(left), boxed(right)),
        Expr::Compute(arithmetic, left, right) => Expr::Compute(*arithmetic, boxed(left), boxed(right)),
    }
}
