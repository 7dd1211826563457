//! Makes a valid test of a point that the constraints forbid.

use fewest_logic::{Expr, Level, Solver, Value};
use fewest_model::{PartialRow, Space};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::approach::Region;
use super::axis::Axis;
use super::trial::Trial;
use super::{Drawn, SampleError};
use crate::sequence::Random;

/// About how many values the solver is offered in case the drawn ones will not do. Left alone it repeats one answer.
const OFFERS: usize = 128;

/// The solver sees a dense range as its listed numbers and this many even steps.
const GRID_STEPS: u32 = 16;

pub(super) struct Repairer<'s> {
    space: &'s Space,
    /// The axes of the parameters that some constraint mentions, and the others.
    constrained: Vec<&'s Axis<'s>>,
    free: Vec<&'s Axis<'s>>,
    results: Vec<usize>,
    /// The constraints that mention a dense range, and the others.
    region: Region<'s>,
    discrete: Vec<&'s Expr>,
    /// Solvers for the discrete constraints and for all, made when first needed.
    discrete_solver: Option<Grid>,
    whole_solver: Option<Grid>,
    last_valid: Option<Vec<Drawn>>,
}

/// A solver, and the values that its levels stand for.
struct Grid {
    solver: Solver,
    domains: Vec<Vec<Value>>,
    /// The parameters that its constraints mention.
    mentioned: Vec<usize>,
}

impl<'s> Repairer<'s> {
    pub fn new(space: &'s Space, axes: &'s [Axis<'s>]) -> Repairer<'s> {
        let conditions = || space.constraints.iter().flat_map(|constraint| constraint.condition.conjuncts());
        let range = |at: usize| Some((at, space.parameters[at].dense_range()?));
        let (dense, discrete) = conditions().partition(|own| own.variables().into_iter().any(|at| range(at).is_some()));
        let mentioned = mentioned(conditions());
        let (constrained, free) = axes.iter().partition(|axis| mentioned.binary_search(&axis.parameter).is_ok());
        Repairer {
            space,
            constrained,
            free,
            results: space.parameters.iter().positions(|parameter| parameter.is_result).collect(),
            region: Region { conditions: dense, ranges: mentioned.into_iter().filter_map(range).collect() },
            discrete,
            discrete_solver: None,
            whole_solver: None,
            last_valid: None,
        }
    }

    fn discrete_solver(&mut self) -> &mut Grid {
        self.discrete_solver.get_or_insert_with(|| Grid::new(self.space, &self.discrete))
    }

    fn inputs(&self, trial: &Trial) -> Vec<(usize, Level)> {
        self.constrained.iter().filter_map(|axis| Some((axis.parameter, trial.listed_level(axis.parameter)?))).collect()
    }

    /// Whether the inputs are valid, with whatever results they call for.
    pub fn is_valid(&mut self, trial: &Trial) -> bool {
        let are_levels_valid = if self.results.is_empty() {
            self.discrete.iter().all(|condition| trial.holds(condition))
        } else {
            let inputs = self.inputs(trial);
            self.discrete_solver().solver.allows(&inputs)
        };
        are_levels_valid && self.region.holds(trial)
    }

    /// A result shows the value that the constraints force, and is left open if they force none.
    pub fn show_results(&mut self, trial: &Trial, row: &mut PartialRow) {
        for result in self.results.clone() {
            let (inputs, levels) = (self.inputs(trial), 0..self.space.parameters[result].choices.len() as Level);
            let solver = &mut self.discrete_solver().solver;
            let allowed = levels.filter(|&level| solver.allows(&[&inputs[..], &[(result, level)]].concat()));
            row[result] = allowed.exactly_one().ok();
        }
    }

    pub fn remember(&mut self, trial: &Trial) {
        if !self.region.ranges.is_empty() {
            self.last_valid = Some((0..trial.row.len()).map(|parameter| trial.get(parameter)).collect());
        }
    }

    /// Tries the ways that change least first. Only the numbers of dense ranges can make all of them fail.
    pub fn repair(&mut self, trial: &mut Trial, random: &mut Random) -> Result<bool, SampleError> {
        let offers = self.offers(trial, random);
        if !self.discrete_solver().solve(trial, &offers) {
            return Err(SampleError::Contradiction);
        }
        if !self.region.approach(trial, random) {
            let all = || [&self.discrete[..], &self.region.conditions].concat();
            if !self.whole_solver.get_or_insert_with(|| Grid::new(self.space, &all())).solve(trial, &offers) {
                let Some(last) = &self.last_valid else { return Ok(false) };
                self.constrained.iter().for_each(|axis| trial.set(axis.parameter, last[axis.parameter].clone()));
            }
        }
        self.region.wander(trial, random);
        // If the repair has brought in a negative value, one that no constraint mentions must give way.
        let is_negative = |axis: &&&Axis| axis.is_negative(trial.row[axis.parameter]);
        if let Some(free) = self.constrained.iter().find(is_negative).and(self.free.iter().find(is_negative)) {
            trial.set(free.parameter, free.draw_valid(random));
        }
        Ok(true)
    }

    /// The values that the solver should take if it can: the drawn ones in random order, and then other draws.
    fn offers(&self, trial: &Trial, random: &mut Random) -> Vec<(usize, Drawn)> {
        let mut axes = self.constrained.clone();
        axes.shuffle(random);
        let mut offers = axes.iter().map(|axis| (axis.parameter, trial.get(axis.parameter))).collect_vec();
        let others = axes.iter().cycle().take(OFFERS.saturating_sub(axes.len()));
        offers.extend(others.map(|axis| (axis.parameter, axis.draw(random.random()))));
        offers
    }
}

impl Grid {
    fn new(space: &Space, conditions: &[&Expr]) -> Grid {
        let mut domains = space.domains();
        for (domain, parameter) in domains.iter_mut().zip(&space.parameters) {
            let Some(range) = parameter.dense_range() else { continue };
            for number in (1..GRID_STEPS).map(|step| range.at(f64::from(step) / f64::from(GRID_STEPS))) {
                if !domain.contains(&number) && domain.len() < usize::from(Level::MAX) {
                    domain.push(number);
                }
            }
        }
        let negative = |at: usize| {
            let levels = space.parameters[at].choices.iter().positions(|choice| choice.is_negative);
            let levels = levels.map(|level| level as Level).collect_vec();
            (!levels.is_empty()).then_some(Expr::Among(at, levels))
        };
        let all = mentioned(space.constraints.iter().map(|constraint| &constraint.condition));
        let pairs = all.into_iter().filter_map(negative).tuple_combinations();
        let one_negative = pairs.map(|(one, other)| !Expr::And(vec![one, other])).collect_vec();
        let conditions = || conditions.iter().copied().chain(&one_negative);
        Grid { solver: Solver::new(&domains, conditions()), domains, mentioned: mentioned(conditions()) }
    }

    fn solve(&mut self, trial: &mut Trial, offers: &[(usize, Drawn)]) -> bool {
        let level = |(parameter, drawn): &(usize, Drawn)| match drawn {
            Drawn::Listed(level) => Some((*parameter, *level)),
            Drawn::Number(number) => {
                let distance = |(value, level): (&Value, Level)| Some(((value.real()? - number.real()?).abs(), level));
                let distances = self.domains[*parameter].iter().zip(0..).filter_map(distance);
                distances.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, level)| (*parameter, level))
            }
        };
        let (preferred, mut row) = (offers.iter().filter_map(level).collect_vec(), trial.row.clone());
        let is_solved = self.solver.complete_preferring(&[], &preferred, &mut row);
        for &at in self.mentioned.iter().filter(|_| is_solved) {
            let level = usize::from(row[at]);
            let is_listed = level < trial.space.parameters[at].choices.len();
            let number = || Drawn::Number(self.domains[at][level].clone());
            trial.set(at, if is_listed { Drawn::Listed(row[at]) } else { number() });
        }
        is_solved
    }
}

fn mentioned<'e>(conditions: impl Iterator<Item = &'e Expr>) -> Vec<usize> {
    conditions.flat_map(Expr::variables).sorted_unstable().dedup().collect()
}
