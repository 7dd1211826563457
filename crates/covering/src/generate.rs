//! The stages of making a suite.

use std::time::Instant;

use fewest_logic::Level;
use fewest_model::{PartialRow, Row, Space};
use itertools::Itertools;

use crate::allowance::Allowance;
use crate::combinations::Size;
use crate::construct::Catalogue;
use crate::job::Job;
use crate::order::SuiteCoverage;
use crate::random::{self, Random};
use crate::request::{Budget, GenerateError, Generated, Kept, Method, Options, Progress, Watcher};
use crate::search::{locating, most_coverage, preferences, race};
use crate::shape::Cell;
use crate::task::Task;
use crate::{bounds, capacity, keep};

/// Enough to order all but the largest suites exactly.
const ORDERING_STEPS: u64 = 300_000_000;

/// After a construction this long, a fast search is content with an eighth fewer rows.
const LONG_BUILDING: u64 = 3_000_000;

/// A task, and the best array for it so far.
struct Part {
    task: Task,
    rows: Vec<Row>,
    required: u64,
    lower_bound: usize,
}

/// A test of the suite: the index of its part, and its row there.
type Place = (usize, usize);

/// Makes a suite for a model. The same model and options give the same suite, unless the budget is a time.
pub fn generate(space: &Space, options: &Options, watcher: &dyn Watcher) -> Result<Generated, GenerateError> {
    let started = Instant::now();
    let jobs = Job::all(space, options.strength);
    if jobs.is_empty() {
        return Err(GenerateError::Contradiction);
    }
    let memory = capacity::admit(space, &jobs, options)?;
    let holds =
        |test: &PartialRow, seed: &PartialRow| test.iter().zip(seed).all(|(own, seed)| seed.is_none() || own == seed);
    let seeds = space.seeds.iter().filter(|seed| !options.keep.iter().any(|test| holds(test, seed)));
    let wanted = options.keep.iter().chain(seeds).collect_vec();
    if let Some(most_rows) = options.most_rows.filter(|&most_rows| most_rows < wanted.len()) {
        return Err(GenerateError::TooManyKept { kept: wanted.len(), most_rows });
    }

    let random = &mut random::stream(options.seed, 0);
    let (mut parts, kept) = build(jobs, &wanted, options.most_rows, random, watcher).ok_or(GenerateError::Stopped)?;
    let unset = Allowance::new(options.threads.max(1), memory, watcher);
    let mut allowance = match options.budget {
        Budget::Fast => unset.of_steps(fast_steps(&parts)),
        Budget::Effort(effort) => unset.of_steps(default_steps(&parts, options.strength).saturating_mul(effort.into())),
        Budget::Time(time) => unset.of_time(time.saturating_sub(started.elapsed())),
    };
    search(space, &mut parts, options, &mut allowance, random, watcher).ok_or(GenerateError::Stopped)?;

    let required = parts.iter().map(|part| part.required).sum();
    let limit = options.most_rows.filter(|&most_rows| most_rows < parts.iter().map(|part| part.rows.len()).sum());
    let ordering_steps = if options.budget == Budget::Fast && limit.is_none() {
        (allowance.steps / 3).min(2_000_000 + allowance.steps / 12)
    } else {
        ORDERING_STEPS
    };
    let best_first = |parts: &[Part]| best_first(parts, &kept, ordering_steps, limit.unwrap_or(usize::MAX));
    let (mut order, mut covered) = (best_first(&parts), required);
    if let Some(most_rows) = limit {
        covered -= cut(&mut parts, &order[..most_rows], &mut allowance, random);
        order = best_first(&parts);
    }
    let mut tests = parts.iter().map(|part| tests_of(space, part)).collect_vec();
    let rows = order.iter().map(|&(part, row)| std::mem::take(&mut tests[part][row])).collect_vec();
    let kept = options.keep.iter().zip(&rows).enumerate().map(|(row, (given, test))| Kept {
        row,
        changed: given.iter().zip(test).positions(|(given, own)| given.is_some() && given != own).collect(),
    });
    let (kept, lower_bound) = (kept.collect(), parts.iter().map(|part| part.lower_bound).sum());
    Ok(Generated { rows, required, covered, is_cut: limit.is_some(), lower_bound, kept })
}

/// A first array for each job, and the places of the `wanted` tests.
fn build(
    jobs: Vec<Job>,
    wanted: &[&PartialRow],
    most_rows: Option<usize>,
    random: &mut Random,
    watcher: &dyn Watcher,
) -> Option<(Vec<Part>, Vec<Place>)> {
    let (count, mut kept_cells, mut kept) = (jobs.len(), vec![Vec::new(); jobs.len()], Vec::new());
    for (job, cells) in keep::fit(&jobs, wanted) {
        kept.push((job, kept_cells[job].len()));
        kept_cells[job].push(cells);
    }
    let mut parts = Vec::new();
    for (index, job) in jobs.into_iter().enumerate() {
        let (task, rows) = Task::new(job, &kept_cells[index], most_rows, random, &|share| {
            watcher.report(Progress::Building { share: (index as f64 + share) / count as f64 });
            !watcher.wants_stop()
        })?;
        parts.push(Part { required: task.owed.count(), task, rows, lower_bound: 0 });
    }
    Some((parts, kept))
}

/// Enough to get clearly below any greedy method: a few times the work of building, and less for large jobs.
fn fast_steps(parts: &[Part]) -> u64 {
    let building: u64 = parts.iter().map(|part| part.task.building_work).sum();
    let cells: u64 = parts
        .iter()
        .map(|part| part.rows.len() as u64 * Size::of(part.task.job.shape(), &part.task.job.blocks).sets as u64)
        .sum();
    (100_000 + 30 * cells).min(3_000_000)
        + (3 * cells).max((8 * cells).min(10_000_000)).min(25_000_000)
        + (2 * building).min(20_000_000 + building / 4)
}

/// What feels immediate for the size of the job: milliseconds for a small one, a fifth of a second for most pairwise
/// ones, some seconds for higher strengths.
fn default_steps(parts: &[Part], strength: usize) -> u64 {
    let building: u64 = parts.iter().map(|part| part.task.building_work).sum();
    let required: u64 = parts.iter().map(|part| part.required).sum();
    let usual: u64 = match strength {
        // Without constraints, algebra can turn more time into fewer rows.
        0..=2 if parts.iter().all(|part| part.task.job.rules.conditions.is_empty()) => 450_000_000,
        0..=2 => 75_000_000,
        3 => 1_200_000_000,
        _ => 3_000_000_000,
    };
    let by_size = (required.saturating_pow(3) / 200).clamp(5_000_000, usual);
    by_size.max((20 * building).max(200 * required).min(1_000_000_000)).max(building)
}

/// Makes each part's array smaller, and of the kind that was asked for.
fn search(
    space: &Space,
    parts: &mut [Part],
    options: &Options,
    allowance: &mut Allowance,
    random: &mut Random,
    watcher: &dyn Watcher,
) -> Option<()> {
    let mut catalogue = Catalogue::default();
    let mut unsearched: u64 = parts.iter().map(|part| part.required).sum();
    let mut rows: usize = parts.iter().map(|part| part.rows.len()).sum();
    // If the suite will be cut, what is left of it needs steps too.
    let may_be_cut = options.most_rows.is_some_and(|most_rows| most_rows < rows || options.method == Method::Locating);
    let mut whole = allowance.part(if may_be_cut { 0.4 } else { 1.0 });
    for part in parts {
        rows -= part.rows.len();
        let (task, first) = (&part.task, std::mem::take(&mut part.rows));
        let mut own = whole.part(part.required as f64 / unsearched.max(1) as f64).reporting(rows, options.enough);
        if options.budget == Budget::Fast && task.building_work > LONG_BUILDING {
            own.enough = own.enough.max(first.len() - first.len() / 8);
        }
        if task.is_sampled {
            (part.lower_bound, part.rows) = (bounds::by_counting(task, &first), first);
        } else if options.method == Method::Locating {
            let covering = race::shrink(task, first, &mut catalogue, &mut own.part(0.05), random);
            part.lower_bound = covering.lower_bound;
            part.rows =
                locating::locate(task, covering.rows, part.lower_bound, &mut own, random, &|| !watcher.wants_stop())?;
        } else {
            let solution = race::shrink(task, first, &mut catalogue, &mut own, random);
            part.lower_bound = solution.lower_bound;
            part.rows = preferences::apply_weights(space, task, solution.rows, own.memory);
        }
        (whole.spent, unsearched, rows) = (whole.spent + own.spent, unsearched - part.required, rows + part.rows.len());
    }
    allowance.spent += whole.spent;
    Some(())
}

/// All tests: the kept ones, then the others, best first as far as they are `wanted`.
fn best_first(parts: &[Part], kept: &[Place], steps: u64, wanted: usize) -> Vec<Place> {
    let added = parts
        .iter()
        .enumerate()
        .flat_map(|(index, part)| (part.task.pins.len()..part.rows.len()).map(move |row| (index, row)));
    let tests = kept.iter().copied().chain(added).collect_vec();
    let mut coverage = SuiteCoverage::new(parts.iter().map(|part| (&part.task, &part.rows[..])), &tests, steps, wanted);
    fewest_rank::best_first(&mut coverage, kept.len()).into_iter().map(|test| tests[test]).collect()
}

/// Leaves only the `chosen` tests, changed to hold as much as they can. Returns how many combinations they miss.
fn cut(parts: &mut [Part], chosen: &[Place], allowance: &mut Allowance, random: &mut Random) -> u64 {
    let (mut missing, mut unsearched) = (0, chosen.len());
    for (index, part) in parts.iter_mut().enumerate() {
        let rows = chosen.iter().filter(|place| place.0 == index).map(|place| part.rows[place.1].clone()).collect_vec();
        let mut own = allowance.part(rows.len() as f64 / unsearched.max(1) as f64);
        part.rows = most_coverage::improve(&part.task, rows, &mut own, random);
        missing += part.task.owed.count_missing(part.task.job.shape(), &part.rows);
        (allowance.spent, unsearched) = (allowance.spent + own.spent, unsearched - part.rows.len());
    }
    missing
}

/// A part's rows in the model's terms. A result that could also have another value is left open, unless it was kept.
fn tests_of(space: &Space, part: &Part) -> Vec<PartialRow> {
    let (job, mut oracle) = (&part.task.job, part.task.job.oracle());
    let is_result = |column: usize| column > 0 && space.parameters[job.columns[column - 1].parameter].is_result;
    let results = (0..job.shape().columns()).filter(|&column| is_result(column)).collect_vec();
    let test_of = |(index, row): (usize, &Row)| {
        let mut test = job.test(row);
        let is_fixed = |column: usize| !is_result(column) || part.task.is_pinned(index, column);
        for &column in results.iter().filter(|&&column| !is_fixed(column)) {
            let mut others = (0..job.shape().size(column) as Level).filter(|&level| level != row[column]);
            if others.any(|level| oracle.admit(&mut row.clone(), &[Cell::new(column, level)], is_fixed)) {
                test[job.columns[column - 1].parameter] = None;
            }
        }
        test
    };
    part.rows.iter().enumerate().map(test_of).collect()
}
