//! The flags that say what a suite owes its model.

use fewest::model::Space;
use fewest::{covering, machines, mcdc, sampling};

use super::refuse;
use super::values::strength;
use crate::cli::input::AnyModel;
use crate::cli::outcome::Failure;

#[derive(Default, clap::Args)]
pub struct GoalFlags {
    /// How many parameters each combination joins, from 1 to 6 [default: the model's own, or 2]
    #[arg(short = 't', long, value_name = "N", value_parser = strength)]
    pub strength: Option<usize>,
    /// How tests are chosen [default: covering; for a plugin sobol, unless -t is given]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    method: Option<Method>,
    /// What to cover, if not what is usual for the kind of model
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub goal: Option<Goal>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Goal {
    /// Every transition of a state machine that can be taken; usual for those
    Transitions,
    /// Every state that can be entered
    States,
    /// Every two adjacent transitions that can be taken one after the other
    #[value(alias = "transition-pairs")]
    Pairs,
    /// Every leaf of a state machine's symbolic execution tree
    Leaves,
    /// For each condition, two tests in which only it and the outcome differ; usual for formulas
    #[value(aliases = ["unique-cause", "unique-cause-mcdc"])]
    Mcdc,
    /// The same, but other conditions may differ where they do not mask it
    #[value(aliases = ["masking", "mcdc-masking"])]
    MaskingMcdc,
}

impl Goal {
    pub fn criterion(self) -> Option<mcdc::Criterion> {
        match self {
            Goal::Mcdc => Some(mcdc::Criterion::UniqueCause),
            Goal::MaskingMcdc => Some(mcdc::Criterion::Masking),
            Goal::Transitions | Goal::States | Goal::Pairs | Goal::Leaves => None,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// The fewest tests that hold every combination; best where a few discrete values interact. For a table, that fire every rule
    Covering,
    /// More tests, such that the set of failed ones tells which combination is the cause
    Locating,
    /// Evenly spread points; the first choice for ranges, and best if -n is a power of 2
    Sobol,
    /// Evenly spread points for any -n; best for up to about ten parameters
    Halton,
    /// Evenly spread points; for few parameters, and -n a power of the least prime not below their number
    Faure,
    /// Evenly spaced along each range from the first few points on; for short runs over two or three parameters
    Weyl,
    /// Independent points, as statistics such as a failure rate under a profile assume
    Random,
    /// The "minimal standard" generator, to repeat published experiments
    Lcg,
}

impl GoalFlags {
    pub fn covering(strength: Option<usize>) -> GoalFlags {
        GoalFlags { strength, method: None, goal: None }
    }

    /// The kind of MC/DC that is asked for, if any.
    pub fn criterion(&self) -> Option<mcdc::Criterion> {
        self.goal.and_then(Goal::criterion)
    }

    /// What to cover in state machines.
    pub fn for_machines(&self) -> Result<machines::goal::Goal, Failure> {
        let unfit = [("-t", self.strength.is_some()), ("--method", self.method.is_some())];
        refuse(&unfit, "is not for state machines")?;
        Ok(match self.goal {
            Some(Goal::States) => machines::goal::Goal::States,
            Some(Goal::Pairs) => machines::goal::Goal::Pairs,
            _ => machines::goal::Goal::Transitions,
        })
    }

    /// Refuses a goal that only a state machine has, and any of such `flags`, unless the model is one.
    pub fn refuse_unless_machine(&self, model: &AnyModel, flags: &[(&str, bool)]) -> Result<(), Failure> {
        if matches!(model, AnyModel::Machines(_)) {
            return Ok(());
        }
        let goal = ("this --goal", self.goal.is_some() && self.criterion().is_none());
        refuse(&[&[goal], flags].concat(), "is for state machines")
    }

    /// Parameters owe their combinations and nothing else.
    pub fn refuse_goal(&self) -> Result<(), Failure> {
        refuse(&[("--goal", self.goal.is_some())], "is not for a model of parameters")
    }

    /// Takes Sobol's points unless the flags ask for something, and says whether it did.
    pub fn prefer_sobol(&mut self) -> bool {
        let is_open = self.strength.is_none() && self.method.is_none();
        self.method = self.method.or(is_open.then_some(Method::Sobol));
        is_open
    }

    pub fn strength(&self, space: &Space) -> usize {
        self.strength.or(space.strength).unwrap_or(2)
    }

    pub fn method(&self) -> covering::Method {
        match self.method.unwrap_or(Method::Covering) {
            Method::Locating => covering::Method::Locating,
            _ => covering::Method::Covering,
        }
    }

    /// The flags that only combinations of parameters have a use for.
    pub fn for_combinations(&self) -> [(&str, bool); 2] {
        [("-t", self.strength.is_some()), ("--method locating", matches!(self.method, Some(Method::Locating)))]
    }

    pub fn sampling_method(&self) -> Option<sampling::Method> {
        Some(match self.method.unwrap_or(Method::Covering) {
            Method::Covering | Method::Locating => return None,
            Method::Sobol => sampling::Method::Sobol,
            Method::Halton => sampling::Method::Halton,
            Method::Faure => sampling::Method::Faure,
            Method::Weyl => sampling::Method::Weyl,
            Method::Random => sampling::Method::Random,
            Method::Lcg => sampling::Method::Lcg,
        })
    }
}
