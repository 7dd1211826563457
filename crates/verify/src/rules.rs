//! What makes a row valid, in the solver's terms.

use fewest_logic::{Expr, Level, Solver, Value};
use fewest_model::{Choice, Space};
use itertools::Itertools;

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

    /// Puts the `fixed` cells into a row, and says whether it is valid then. Where constraints are few, most rows are.
    pub fn allow_with(&self, row: &mut [Level], fixed: &[Cell]) -> bool {
        fixed.iter().for_each(|&(parameter, level)| row[parameter] = level);
        fixed.iter().all(|&(parameter, level)| row[parameter] == level)
            && self.conditions().all(|condition| condition.holds(&self.domains, row))
    }

    /// What to fix so that the solver keeps to one class.
    pub fn class_cell(&self, class: Class) -> Cell {
        (self.space.parameters.len(), self.classes.partition_point(|&other| other < class) as Level)
    }

    pub fn choice(&self, (parameter, level): Cell) -> &Choice {
        &self.space.parameters[parameter].choices[usize::from(level)]
    }
}
