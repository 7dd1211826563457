//! Valid tests of a parameter model, one for each point that the constraints allow.

mod approach;
mod axis;
mod repair;
mod trial;

use fewest_logic::{Level, Value};
use fewest_model::{PartialRow, Space, Suite};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use self::axis::Axis;
use self::repair::Repairer;
use self::trial::Trial;
use crate::sequence::Random;
use crate::{Points, Sequence, SequenceError};

/// The most cells of a suite.
const MOST_CELLS: usize = 100_000_000;

/// Forbidden points are passed over, which keeps the spread exact, while the tests found pay for it: each test earns
/// this many more points. After that, forbidden points are repaired.
const POINTS_PER_TEST: usize = 200;

/// The coordinates that may be spent on forbidden points before any test has been found.
const FIRST_ALLOWANCE: usize = 200_000;

/// How many points may defy repair before the first test is found.
const MOST_FAILED_REPAIRS: usize = 60;

/// How often special values are drawn instead of evenly spread ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Profile {
    /// The chance, from 0 to 1, that a parameter is left at its default.
    pub default_chance: f64,
    /// The chance, from 0 to 1, that a range which is not left so takes its least, middle or greatest number.
    pub boundary_chance: f64,
    /// Spares ranges of whole numbers, and those with a step, from `boundary_chance`.
    pub keeps_discrete: bool,
    /// Rounds real numbers to about a ten-thousandth of their range, so that people can read and type them.
    pub is_rounded: bool,
}

/// Tests that were drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampled {
    /// The tests. Numbers that the model does not list are in [`Suite::numbers`].
    pub suite: Suite,
    /// How many points were passed over because the constraints forbid them.
    pub rejected: u64,
    /// How many tests come from forbidden points that were changed until they were valid.
    pub repaired: usize,
}

/// Why no tests were drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SampleError {
    /// The points cannot be had.
    #[error(transparent)]
    Sequence(#[from] SequenceError),
    /// The suite would not fit in memory.
    #[error("the suite would have more than the limit of {MOST_CELLS} cells")]
    TooLarge,
    /// No test can be valid.
    #[error("no test can satisfy the constraints")]
    Contradiction,
    /// The search among the numbers of dense ranges has failed, which proves nothing.
    #[error("no numbers were found that satisfy the constraints, though there may be some")]
    Undecided,
}

/// What a parameter is set to.
#[derive(Clone, Debug, PartialEq)]
enum Drawn {
    Listed(Level),
    /// Any number of a dense range.
    Number(Value),
}

/// Draws `count` valid tests. Each parameter that is no result takes one coordinate, in the model's order.
///
/// ```
/// use fewest_model::{Source, SuiteFormat, parse_model};
/// use fewest_sampling::{Method, Points, Profile, sample};
///
/// let model = "[parameters]\ngain = { min = 0.0, max = 8.0 }\nmode = ['a', 'b', 'c']";
/// let space = parse_model(&Source::new("m.toml", model), None)?.space;
/// let suite = sample(&space, Points::textbook(Method::Halton), Profile::default(), 3)?.suite;
/// assert_eq!(suite.write(&space, SuiteFormat::Csv)?, b"gain,mode\n0.0,a\n4.0,b\n2.0,c\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sample(space: &Space, points: Points, profile: Profile, count: usize) -> Result<Sampled, SampleError> {
    if count.saturating_mul(space.parameters.len()) > MOST_CELLS {
        return Err(SampleError::TooLarge);
    }
    let inputs = space.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_result);
    let axes = inputs.map(|(at, parameter)| Axis::new(at, parameter, profile)).collect_vec();
    let mut sequence = Sequence::new(points, axes.len())?;
    let mut random = Random::seed_from_u64(!points.seed ^ points.skip.rotate_left(32));
    let (mut trial, mut repairer) = (Trial::new(space), Repairer::new(space, &axes));
    let mut point = vec![0.0; axes.len()];
    let mut allowance = FIRST_ALLOWANCE / axes.len().max(1);
    let (mut rejected, mut repaired, mut failures) = (0, 0, 0);
    let mut rows: Vec<PartialRow> = Vec::with_capacity(count);
    let mut numbers = vec![Vec::new(); space.parameters.len()];
    while rows.len() < count {
        sequence.fill(&mut point);
        axes.iter().zip(&point).for_each(|(axis, &coordinate)| trial.set(axis.parameter, axis.draw(coordinate)));
        trial.leave_out_what_does_not_apply();
        keep_one_negative(&mut trial, &axes, &mut random);
        if repairer.is_valid(&trial) {
            allowance += POINTS_PER_TEST;
        } else if allowance > 0 {
            (allowance, rejected) = (allowance - 1, rejected + 1);
            continue;
        } else if repairer.repair(&mut trial, &mut random)? {
            repaired += 1;
        } else if failures < MOST_FAILED_REPAIRS {
            (failures, rejected) = (failures + 1, rejected + 1);
            continue;
        } else {
            return Err(SampleError::Undecided);
        }
        repairer.remember(&trial);
        let mut row = (0..space.parameters.len()).map(|at| trial.listed_level(at)).collect_vec();
        repairer.show_results(&trial, &mut row);
        for &at in trial.dense() {
            numbers[at].push(row[at].is_none().then(|| trial.value(at).clone()));
        }
        rows.push(row);
    }
    Ok(Sampled { suite: Suite { numbers, ..Suite::new(space, &rows) }, rejected, repaired })
}

/// A second negative value would be masked by the first, so all but one are drawn again among the valid values.
fn keep_one_negative(trial: &mut Trial, axes: &[Axis], random: &mut Random) {
    let mut negatives = axes.iter().filter(|axis| axis.is_negative(trial.row[axis.parameter])).collect_vec();
    if negatives.len() > 1 {
        negatives.swap_remove(random.random_range(0..negatives.len() as u32) as usize);
        negatives.into_iter().for_each(|axis| trial.set(axis.parameter, axis.draw_valid(random)));
        trial.leave_out_what_does_not_apply();
    }
}
