//! Finds the causes of a suite's failures. It proposes rows to [`Trials`] and is told their outcomes.
//!
//! The same suite and outcomes lead to the same proposals, so a killed search can be replayed from its log.

mod confirm;
mod evidence;
mod explain;
mod moves;
mod scope;
mod search;
mod span;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::convert::Infallible;
use std::time::Duration;

use fewest_logic::{Level, unless_too_hard};
use fewest_model::{Row, Space};
use itertools::Itertools;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde::Serialize;

use self::evidence::Evidence;
pub(crate) use self::moves::Moves;
use self::scope::Scope;
pub use self::span::Span;
use crate::Outcome;

/// A parameter at a level.
pub type Setting = (usize, Level);

/// Why rows are proposed; see [`Effort`].
#[derive(Clone, Copy)]
enum Purpose {
    Shrink,
    Peel,
    Confirm,
    Search,
}

/// Whatever can run rows: commands, plugins, functions, or a table of answers.
pub trait Trials {
    /// Why no more can be run.
    type Error;

    /// Runs each of `rows` afresh, in any order or all at once, and gives their outcomes in order.
    ///
    /// Giving fewer outcomes ends the search with what it has found.
    fn run(&mut self, rows: &[Row]) -> Result<Vec<Outcome>, Self::Error>;

    /// How long the first trial of `row` took. Causes that are quick to run are repeated more often.
    fn duration(&self, _row: &Row) -> Duration {
        Duration::ZERO
    }
}

/// A function that gives the outcome of a row.
impl<F: FnMut(&Row) -> Outcome> Trials for F {
    type Error = Infallible;

    fn run(&mut self, rows: &[Row]) -> Result<Vec<Outcome>, Infallible> {
        Ok(rows.iter().map(self).collect())
    }
}

/// How many trials were run for each purpose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Effort {
    /// To find the part of a failing row that matters.
    pub shrink: usize,
    /// To see whether a failing row holds a second cause.
    pub peel: usize,
    /// To see whether an outcome repeats, or whether a cause holds in other rows.
    pub confirm: usize,
    /// To cover what failures hid, or to try the neighbours of a cause.
    pub search: usize,
}

impl Effort {
    /// All of them.
    pub fn total(self) -> usize {
        self.shrink + self.peel + self.confirm + self.search
    }
}

/// How far to look.
#[derive(Clone, Copy, Debug)]
pub struct Inquiry {
    /// The size of the combinations to cover again where failures hid them. With 0, for a suite that never covered
    /// its model, only the failing tests themselves are run again without their causes.
    pub strength: usize,
    /// Chooses among rows that are equally good.
    pub seed: u64,
    /// The most trials to propose.
    pub most_trials: usize,
    /// The most causes to look for.
    pub most_causes: usize,
}

impl Inquiry {
    /// How many trials may follow a suite of so many tests, unless the user says.
    pub fn usual_trials(tests: usize) -> usize {
        2000 + tests
    }
}

impl Default for Inquiry {
    fn default() -> Inquiry {
        Inquiry { strength: 2, seed: 0, most_trials: 5000, most_causes: 100 }
    }
}

/// The fewest values that bring about a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The values that are not defaults.
    pub values: Vec<Setting>,
    /// For those that are numbers of a long range, how far they can move one at a time.
    pub spans: Vec<Span>,
    /// Defaults that were shown to be necessary too.
    pub needs: Vec<Setting>,
    /// Other combinations with which the failure was seen to go away.
    pub unless: Vec<Vec<Setting>>,
    /// The row that shows it.
    pub row: Row,
    /// The failure.
    pub outcome: Outcome,
    /// The tests of the suite that hold it and fail so, by index.
    pub tests: Vec<usize>,
    /// How many rows that hold it fail so, trials included.
    pub failing_rows: usize,
    /// How many rows that hold it pass all the same.
    pub passing_rows: usize,
    /// Whether it failed beside every other value that it can stand with, and never passed.
    pub holds_everywhere: bool,
}

/// What the search came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// The causes, smallest first.
    pub causes: Vec<Cause>,
    /// Whether the row of all defaults fails.
    pub default_fails: bool,
    /// The passing row that failures were shrunk toward, if the defaults fail and some row passes.
    pub base: Option<Row>,
    /// Whether the search went on until nothing new turned up, rather than to its limit.
    pub is_complete: bool,
    /// The trials that it took.
    pub effort: Effort,
}

/// A cause while it is being looked into.
#[derive(Clone, Debug)]
struct Lead {
    /// Where its row departs from the base.
    settings: Vec<Setting>,
    spans: Vec<Span>,
    /// Whether its spans only enclose numbers that fail here and there.
    is_scattered: bool,
    row: Row,
    outcome: Outcome,
    scope: Option<Scope>,
}

enum Halt<E> {
    Spent,
    Error(E),
}

type Step<V, T> = Result<V, Halt<<T as Trials>::Error>>;

struct Finder<'a, T> {
    space: &'a Space,
    suite: &'a [&'a Row],
    inquiry: Inquiry,
    trials: &'a mut T,
    moves: Moves<'a>,
    evidence: Evidence,
    leads: Vec<Lead>,
    /// Failing tests that hold no cause beyond the known ones.
    peeled: HashSet<Row>,
    effort: Effort,
    /// Whether the search has met a limit, and only confirms from now on.
    is_closing: bool,
    /// The valid row nearest to the defaults.
    defaults: Row,
    random: Random,
}

/// Explains the failures among the `outcomes` of `suite`, whose rows are valid. Proposes nothing if there are none.
pub fn find_causes<T: Trials>(
    space: &Space,
    suite: &[&Row],
    outcomes: &[Outcome],
    inquiry: Inquiry,
    trials: &mut T,
) -> Result<Findings, T::Error> {
    let moves = unless_too_hard(|| outcomes.iter().any(Outcome::is_failure).then(|| Moves::new(space)).flatten());
    let Some(moves) = moves else { return Ok(Findings::default()) };
    let Some(moves) = moves else { return Ok(Findings { is_complete: true, ..Findings::default() }) };
    let mut evidence = Evidence::default();
    suite.iter().zip(outcomes).for_each(|(row, outcome)| evidence.add(row, outcome));
    let mut finder = Finder {
        space,
        suite,
        inquiry,
        trials,
        defaults: moves.base.clone(),
        moves,
        evidence,
        leads: Vec::new(),
        peeled: HashSet::new(),
        effort: Effort::default(),
        is_closing: false,
        random: Random::seed_from_u64(inquiry.seed),
    };
    // A puzzle among the constraints must not cost the results of the suite.
    let mut ended = unless_too_hard(|| finder.investigate()).unwrap_or(Err(Halt::Spent));
    let is_complete = ended.is_ok();
    if matches!(ended, Err(Halt::Spent)) {
        finder.is_closing = true;
        ended = unless_too_hard(|| finder.confirm_last()).unwrap_or(Err(Halt::Spent));
    }
    match ended {
        Err(Halt::Error(error)) => Err(error),
        _ => Ok(finder.findings(is_complete)),
    }
}

impl<T: Trials> Finder<'_, T> {
    /// Each stage says whether it learned something, and then the earlier ones look again.
    fn investigate(&mut self) -> Step<(), T> {
        self.choose_base()?;
        while self.confirm_doubtful()?
            || self.explain_a_failure()?
            || self.peel()?
            || self.try_swaps()?
            || self.cover_again()?
            || self.find_a_scope()?
            || self.confirm_all()?
            || self.confirm_thoroughly()?
        {}
        Ok(())
    }

    /// How many more trials may run. The last ones are kept for confirming what has been found by then.
    fn room(&self) -> usize {
        let most = self.inquiry.most_trials;
        let reserve = if self.is_closing { 0 } else { self.reserve().min(most / 2) };
        (most - reserve).saturating_sub(self.effort.total())
    }

    /// Runs `rows`, whether or not they have run before.
    fn run(&mut self, rows: &[Row], purpose: Purpose) -> Step<(), T> {
        let allowed = &rows[..rows.len().min(self.room())];
        let outcomes = if allowed.is_empty() { Vec::new() } else { self.trials.run(allowed).map_err(Halt::Error)? };
        allowed.iter().zip(&outcomes).for_each(|(row, outcome)| self.evidence.add(row, outcome));
        *match purpose {
            Purpose::Shrink => &mut self.effort.shrink,
            Purpose::Peel => &mut self.effort.peel,
            Purpose::Confirm => &mut self.effort.confirm,
            Purpose::Search => &mut self.effort.search,
        } += outcomes.len();
        if outcomes.len() < rows.len() { Err(Halt::Spent) } else { Ok(()) }
    }

    /// Runs those of `rows` that never ran, and says whether there were any.
    fn run_new(&mut self, rows: impl IntoIterator<Item = Row>, purpose: Purpose) -> Step<bool, T> {
        let new = rows.into_iter().filter(|row| self.evidence.get(row).is_none()).unique().collect_vec();
        self.run(&new, purpose)?;
        Ok(!new.is_empty())
    }

    /// The outcome of a row. Once any test has proved flaky, a failure is believed only if it repeats.
    fn outcome_of(&mut self, row: &Row, purpose: Purpose) -> Step<Outcome, T> {
        self.run_new([row.clone()], purpose)?;
        if self.evidence.has_flaky() && self.evidence.outcome(row).is_failure() {
            self.repeat(row, confirm::RUNS_OF_A_DOUBTFUL_TRIAL)?;
        }
        Ok(self.evidence.outcome(row).clone())
    }

    fn findings(&self, is_complete: bool) -> Findings {
        let is_on_firm_ground = self.moves.base == self.defaults || self.is_sure_of_failing_defaults();
        let leads = self.leads.iter().filter(|lead| is_on_firm_ground && self.is_believed(lead));
        let causes = leads.map(|lead| self.cause(lead));
        let order = |cause: &Cause| (cause.values.len(), Reverse(cause.tests.len()), cause.values.clone());
        let (base, default_fails) = (&self.moves.base, self.is_sure_of_failing_defaults());
        Findings {
            causes: causes
                .sorted_by_key(order)
                .unique_by(|cause| (cause.values.clone(), cause.needs.clone(), cause.outcome.to_string()))
                .collect(),
            default_fails,
            base: (default_fails && *base != self.defaults).then(|| base.clone()),
            is_complete,
            effort: self.effort,
        }
    }

    fn cause(&self, lead: &Lead) -> Cause {
        let scope = self.scope_of(lead);
        let is_default = |&(parameter, level): &Setting| self.space.parameters[parameter].default == level;
        let settings = lead.settings.iter().chain(&scope.needs).copied().sorted().collect_vec();
        let (needs, values) = settings.iter().copied().partition(is_default);
        let is_in = |row: &Row| lead.is_in(row) && holds(row, &scope.needs);
        let is_own = |row: &Row| is_in(row) && *self.evidence.outcome(row) == lead.outcome;
        let passing_rows = self.evidence.passing().filter(|row| is_in(row)).count();
        Cause {
            values,
            spans: lead.spans.clone(),
            needs,
            holds_everywhere: lead.scope.is_some() && scope.is_complete && passing_rows == 0,
            unless: scope.unless.clone(),
            row: lead.row.clone(),
            outcome: lead.outcome.clone(),
            tests: self.suite.iter().positions(|row| is_own(row)).collect(),
            failing_rows: self.evidence.failing(&lead.outcome).filter(|row| is_in(row)).count(),
            passing_rows,
        }
    }

    fn holds_a_lead(&self, row: &[Level]) -> bool {
        self.leads.iter().any(|lead| lead.is_in(row))
    }
}

fn holds(row: &[Level], settings: &[Setting]) -> bool {
    settings.iter().all(|&(parameter, level)| row[parameter] == level)
}
