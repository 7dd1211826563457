//! What makes a row valid, in the solver's terms.

use fewest_logic::{Expr, Level, Solver, Value};
use fewest_model::{Choice, Space};
use itertools::Itertools;
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};

/// A row is mended by drawing at most one of so many cells again.
const CELLS_FOR_A_REDRAW: usize = 8;

/// A parameter at a level.
pub(crate) type Cell = (usize, Level);

/// The rows whose negative value stands in one certain parameter, or else those that have none.
///
/// Within a class, part of a possible combination is possible too. Across classes it need not be.
pub(crate) type Class = Option<usize>;

/// A model with one more variable, after its parameters, that names the class of the row.
pub(crate) struct Rules<'a> {
    pub space: &'a Space,
    pub domains: Vec<Vec<Value>>,
    /// In ascending order, so the all-positive class is first.
    pub classes: Vec<Class>,
    /// Ties the extra variable to the negative values, which leaves room for one at most.
    pub class_condition: Expr,
}

impl<'a> Rules<'a> {
    pub fn new(space: &'a Space) -> Self {
        let (mut classes, mut ties) = (vec![None], Vec::new());
        for (index, parameter) in space.parameters.iter().enumerate() {
            let levels = parameter.choices.iter().positions(|choice| choice.is_negative);
            let negatives = levels.map(|level| level as Level).collect_vec();
            if !negatives.is_empty() {
                let is_named = Expr::Among(space.parameters.len(), vec![classes.len() as Level]);
                ties.push(Expr::Iff(Box::new(is_named), Box::new(Expr::Among(index, negatives))));
                classes.push(Some(index));
            }
        }
        let mut domains = space.domains();
        domains.push(vec![Value::Null; classes.len()]);
        Rules { space, domains, classes, class_condition: Expr::And(ties) }
    }

    pub fn solver(&self) -> Solver {
        Solver::new(&self.domains, self.conditions())
    }

    fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.space.constraints.iter().map(|constraint| &constraint.condition).chain([&self.class_condition])
    }

    /// Puts the `fixed` cells into a row, and says whether it is valid then.
    ///
    /// Where constraints are loose a row breaks few, and drawing a cell of each again is far quicker than solving.
    pub fn mend(&self, row: &mut [Level], fixed: &[Cell], random: &mut impl Rng) -> bool {
        fixed.iter().for_each(|&(parameter, level)| row[parameter] = level);
        if fixed.iter().any(|&(parameter, level)| row[parameter] != level) {
            return false;
        }
        let mut redraws = row.len() / CELLS_FOR_A_REDRAW;
        loop {
            let broken = self.conditions().filter(|condition| !condition.holds(&self.domains, row));
            let broken = broken.take(redraws + 1).collect_vec();
            if broken.is_empty() || broken.len() > redraws {
                return broken.is_empty();
            }
            redraws = (redraws - broken.len()) / 2;
            for condition in broken {
                let free = condition.variables().into_iter().filter(|&at| fixed.iter().all(|cell| cell.0 != at));
                let Some(parameter) = free.choose(random) else { return false };
                row[parameter] = random.random_range(0..self.domains[parameter].len() as Level);
            }
        }
    }

    /// What to fix so that the solver keeps to one class.
    pub fn class_cell(&self, class: Class) -> Cell {
        (self.space.parameters.len(), self.classes.partition_point(|&other| other < class) as Level)
    }

    pub fn choice(&self, (parameter, level): Cell) -> &Choice {
        &self.space.parameters[parameter].choices[usize::from(level)]
    }
}
