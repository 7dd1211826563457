//! Builds rows that stay inside the constraints and as near as they can to a base row.

use fewest_logic::{Expr, Level, Solver, Value};
use fewest_model::{Row, Space};
use itertools::Itertools;

use super::Setting;

/// Of a parameter with more values, as a range has, so many are tried, evenly spaced.
const MOST_OPTIONS: usize = 32;

/// Makes valid rows out of a few settings.
pub struct Moves<'a> {
    space: &'a Space,
    domains: Vec<Vec<Value>>,
    /// Combinations that no row may hold, beyond the model's constraints.
    bans: Vec<Expr>,
    solver: Solver,
    /// The row that stands for "nothing special": at first the valid row nearest to the defaults.
    pub(super) base: Row,
}

/// The condition that a row does not hold all of `settings`.
pub(super) fn ban(settings: &[Setting]) -> Expr {
    !Expr::And(settings.iter().map(|&(parameter, level)| Expr::Among(parameter, vec![level])).collect())
}

impl<'a> Moves<'a> {
    /// `None` if the model has no valid row.
    pub fn new(space: &'a Space) -> Option<Moves<'a>> {
        let defaults = space.parameters.iter().map(|parameter| parameter.default).collect();
        let mut moves = Moves::with_bans(space, defaults, Vec::new());
        let mut base = moves.base.clone();
        let preferred = moves.plain_settings();
        moves.solver.complete_preferring(&[], &preferred, &mut base).then_some(Moves { base, ..moves })
    }

    fn with_bans(space: &'a Space, base: Row, bans: Vec<Expr>) -> Moves<'a> {
        let domains = space.domains();
        let solver = Solver::new(&domains, space.constraints.iter().map(|one| &one.condition).chain(&bans));
        Moves { space, domains, bans, solver, base }
    }

    /// The same moves, for rows that also meet these conditions.
    pub(super) fn avoiding(&self, bans: impl Iterator<Item = Expr>) -> Moves<'a> {
        Moves::with_bans(self.space, self.base.clone(), bans.collect())
    }

    /// Whether a setting says nothing: the base's value, a result, or what follows from a parameter's condition.
    fn is_plain(&self, (parameter, level): Setting) -> bool {
        let is_absent = |level: Level| self.domains[parameter][usize::from(level)] == Value::Null;
        let (own, base) = (&self.space.parameters[parameter], self.base[parameter]);
        level == base || own.is_result || is_absent(level) || (is_absent(base) && level == own.default)
    }

    /// The plain settings, in the order in which they are preferred. Results follow from the rest.
    fn plain_settings(&self) -> Vec<Setting> {
        let inputs = || self.space.parameters.iter().positions(|parameter| !parameter.is_result);
        let absent = |at: usize| Some((at, self.domains[at].iter().position(|value| *value == Value::Null)? as Level));
        let is_own = |&(at, level): &Setting| self.domains[at][usize::from(level)] != Value::Null;
        let (present, _): (Vec<_>, Vec<_>) = inputs().map(|at| (at, self.base[at])).partition(is_own);
        // A conditional parameter follows its condition, so it must not get its way before the others have.
        let (conditional, plain): (Vec<_>, Vec<_>) = present.into_iter().partition(|own| absent(own.0).is_some());
        let defaults = inputs().map(|at| (at, self.space.parameters[at].default));
        plain.into_iter().chain(conditional).chain(inputs().filter_map(absent)).chain(defaults).collect()
    }

    /// Where `row` departs from the base.
    pub(super) fn settings_of(&self, row: &[Level]) -> Vec<Setting> {
        row.iter().copied().enumerate().filter(|&setting| !self.is_plain(setting)).collect()
    }

    /// The departures from the base that are worth combining with others. A negative value would mask them.
    pub(super) fn options(&self) -> Vec<Setting> {
        let levels = |(at, domain): (usize, &Vec<Value>)| {
            let (all, count) = (domain.len(), domain.len().min(MOST_OPTIONS));
            (0..count).map(move |step| (at, (step * (all - 1) / (count - 1).max(1)) as Level))
        };
        let all = self.domains.iter().enumerate().flat_map(levels);
        all.filter(|&setting| !self.is_plain(setting) && !self.is_negative(setting)).collect()
    }

    /// Whether the options leave no value out.
    pub(super) fn has_all_options(&self) -> bool {
        self.domains.iter().all(|domain| domain.len() <= MOST_OPTIONS)
    }

    fn is_negative(&self, (parameter, level): Setting) -> bool {
        self.space.parameters[parameter].choices[usize::from(level)].is_negative
    }

    fn has_room_for_negatives(&self, settings: impl Iterator<Item = Setting>) -> bool {
        settings.filter(|&setting| self.is_negative(setting)).count() <= 1
    }

    /// The valid row that holds `fixed` and is otherwise nearest to the base.
    pub fn row_with(&mut self, fixed: &[Setting]) -> Option<Row> {
        self.row_drawing_on(fixed, &[])
    }

    /// The same, taking from `spare` where the constraints ask for more.
    pub(super) fn row_drawing_on(&mut self, fixed: &[Setting], spare: &[Setting]) -> Option<Row> {
        self.settle(fixed, fixed, |moves| [&moves.plain_settings(), spare].concat())
    }

    /// The row with as many of `settings` as can stand once those that are `gone` are back at the base.
    pub(super) fn row_without(&mut self, settings: &[Setting], gone: &[Setting]) -> Option<Row> {
        let rest = settings.iter().copied().filter(|setting| !gone.contains(setting)).collect_vec();
        let is_absent = |at: usize| self.domains[at].contains(&Value::Null);
        // A conditional parameter has two plain values, and the solver must be free to pick the one that fits.
        let (conditional, plain): (Vec<usize>, Vec<usize>) =
            gone.iter().map(|own| own.0).partition(|&at| is_absent(at));
        let fixed = plain.into_iter().map(|at| (at, self.base[at])).collect_vec();
        let defaults = conditional.into_iter().map(|at| (at, self.space.parameters[at].default)).collect_vec();
        self.settle(&rest, &fixed, |moves| [&defaults[..], &rest, &moves.plain_settings()].concat())
    }

    /// The base with `wanted` if that is valid, which it mostly is, and else what the solver makes of the wishes.
    fn settle(
        &mut self,
        wanted: &[Setting],
        fixed: &[Setting],
        preferred: impl FnOnce(&Self) -> Vec<Setting>,
    ) -> Option<Row> {
        let mut row = self.base.clone();
        wanted.iter().for_each(|&(parameter, level)| row[parameter] = level);
        let mut conditions = self.space.constraints.iter().map(|one| &one.condition).chain(&self.bans);
        if !conditions.all(|condition| condition.holds(&self.domains, &row)) {
            let preferred = preferred(self);
            self.solver.complete_preferring(fixed, &preferred, &mut row).then_some(())?;
        }
        self.has_room_for_negatives(row.iter().copied().enumerate()).then_some(row)
    }

    /// Few rows that between them hold each of the `wanted` combinations that can stand at all; first fit.
    pub(super) fn pack<'w>(&mut self, wanted: &'w [Vec<Setting>]) -> Vec<(Row, Vec<&'w Vec<Setting>>)> {
        let mut waiting = wanted.iter().filter(|settings| self.solver.allows(settings)).collect_vec();
        let mut rows = Vec::new();
        while !waiting.is_empty() {
            let (mut levels, mut fixed) = (vec![None; self.base.len()], Vec::new());
            let mut fits = |settings: &&Vec<Setting>| {
                if settings.iter().any(|&(at, level)| levels[at].is_some_and(|own| own != level)) {
                    return false;
                }
                let before = fixed.len();
                fixed.extend(settings.iter().filter(|setting| levels[setting.0].is_none()));
                let fits = before == 0
                    || before == fixed.len()
                    || (self.has_room_for_negatives(fixed.iter().copied()) && self.solver.allows(&fixed));
                fixed.truncate(if fits { fixed.len() } else { before });
                fixed[before..].iter().for_each(|&(at, level)| levels[at] = Some(level));
                fits
            };
            let packed;
            (packed, waiting) = waiting.into_iter().partition(&mut fits);
            rows.extend(self.row_with(&fixed).map(|row| (row, packed)));
        }
        rows
    }
}
