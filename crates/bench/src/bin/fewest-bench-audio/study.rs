//! The experiment of Valentan's thesis: mutation score by way of choosing tests and by their number.

use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use fewest_audio::{LATENCY, Launcher, Plugin, Renderer, SOUND, Sound};
use fewest_run::{End, Execution, Output, Plan, Target};
use itertools::Itertools;

use crate::mutants::{PROGRAMS, build, complexity};
use crate::strategies::{self, DEFAULT, Strategy, THESIS};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where mutants are built and kept
    folder: PathBuf,
    /// universalmutator's program
    #[arg(long, default_value = "mutate")]
    mutator: PathBuf,
    /// How many mutants of each program to take
    #[arg(long, default_value_t = 100)]
    mutants: usize,
    /// Take them from the half that is for tuning
    #[arg(long)]
    tuning: bool,
    /// How many tests of each suite to run at most
    #[arg(short = 'n', default_value_t = 100)]
    most_tests: usize,
    /// Only the strategies whose names hold one of these
    #[arg(long, value_delimiter = ';')]
    only: Vec<String>,
    /// Give the mean over these seeds
    #[arg(long, value_delimiter = ',', default_value = "0")]
    seeds: Vec<u64>,
    /// List the mutants that each strategy leaves alive
    #[arg(long)]
    survivors: bool,
}

/// A test takes about a hundredth of this.
const TIME_LIMIT: Duration = Duration::from_millis(300);

/// The original, and then its mutants.
type Family = Vec<(PathBuf, Plugin)>;

/// For each mutant, how many tests it took to kill it.
fn kills(strategy: &Strategy, family: &Family, count: usize, seed: u64) -> Result<Vec<Option<usize>>> {
    let model = strategy.model(&family[0].1)?;
    let mut space = model.space();
    let mut suite = strategy.suite(&mut space, count, seed)?;
    let plan = Plan::new(&space);
    let (tests, reference) = (plan.tests(&space, &mut suite)?, Renderer::new(&family[0].1, &model, &[])?);
    let expected = in_parallel(&tests, |test| Ok(reference.execute(test)?))?;
    ensure!(expected.iter().all(|own| own.end == End::Exit(0)), "{} fails", family[0].0.display());
    in_parallel(&family[1..], |(_, mutant)| {
        let renderer = reference.for_build(mutant)?;
        for ((test, old), count) in tests.iter().zip(&expected).zip(1..) {
            let new = renderer.execute(test)?;
            let differs = |name| old.outputs.get(name).map(Output::hash) != new.outputs.get(name).map(Output::hash);
            let sound = |own: &Execution| Sound::of_output(&own.outputs[SOUND]);
            if new.end != old.end
                || differs(LATENCY)
                || differs(SOUND) && strategy.tells_apart(&sound(old)?, &sound(&new)?)
            {
                return Ok(Some(count));
            }
        }
        Ok(None)
    })
}

fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let queue = Mutex::new(items.iter().enumerate());
    let next = || queue.lock().expect("no panic").next();
    let serve = || std::iter::from_fn(next).map(|(at, item)| (at, work(item))).collect_vec();
    let cores = thread::available_parallelism()?.get().max(PROGRAMS.len());
    thread::scope(|scope| {
        let threads = (0..cores).map(|_| scope.spawn(serve)).collect_vec();
        let done = threads.into_iter().flat_map(|thread| thread.join().expect("no panic"));
        done.sorted_by_key(|own| own.0).map(|own| own.1).collect()
    })
}

fn score<'a>(kills: impl IntoIterator<Item = &'a Option<usize>>, tests: usize) -> f64 {
    let killed = kills.into_iter().map(|kill| kill.is_some_and(|kill| kill <= tests)).collect_vec();
    100.0 * killed.iter().filter(|&&own| own).count() as f64 / killed.len() as f64
}

pub fn run(arguments: &Arguments, mut launcher: Launcher) -> Result<bool> {
    launcher.limits.time = TIME_LIMIT;
    let folder = std::path::absolute(&arguments.folder)?;
    let families = in_parallel(&PROGRAMS, |(name, program)| {
        let paths = build(&folder.join(name), program, &arguments.mutator, arguments.tuning, arguments.mutants)?;
        let open = |path: PathBuf| Plugin::open(&path, None, &launcher).map(|plugin| (path, plugin));
        let family: Family = paths.into_iter().map(open).try_collect()?;
        let (parameters, (statements, complexity)) = (family[0].1.description().parameters.len(), complexity(program));
        let mutants = family.len() - 1;
        println!(
            "{name}: {parameters} parameters, {statements} statements, complexity {complexity}, {mutants} mutants"
        );
        Ok(family)
    })?;
    let counts = [1, 3, 10, 30, 100, 300, 1000].into_iter().filter(|&count| count < arguments.most_tests);
    let counts = counts.chain([arguments.most_tests]).collect_vec();
    println!("| strategy | {} | {} |", counts.iter().join(" | "), PROGRAMS.map(|own| own.0).join(" | "));
    let (mut thesis, mut default) = (None, None);
    let is_wanted =
        |own: &Strategy| arguments.only.is_empty() || arguments.only.iter().any(|part| own.name.contains(part));
    for strategy in strategies::all().into_iter().filter(is_wanted) {
        let of_family = |family| {
            let of_seeds = arguments.seeds.iter().map(|&seed| kills(&strategy, family, arguments.most_tests, seed));
            of_seeds.flatten_ok().collect::<Result<Vec<_>>>()
        };
        let kills: Vec<_> = families.iter().map(of_family).try_collect()?;
        let overall = |count| score(kills.iter().flatten(), count);
        let each = kills.iter().map(|own| format!("{:.1}, {:.1}", score(own, 30), score(own, usize::MAX)));
        let scores = counts.iter().map(|&count| format!("{:.1}", overall(count))).chain(each).join(" | ");
        println!("| {} | {scores} |", strategy.name);
        for (family, kills) in families.iter().zip(&kills).filter(|_| arguments.survivors) {
            let alive = family[1..].iter().cycle().zip(kills).filter(|own| own.1.is_none());
            alive.for_each(|((path, _), _)| println!("  {}", path.with_extension("c").display()));
        }
        thesis = thesis.or((strategy.name == THESIS).then(|| overall(100)));
        default = default.or((strategy.name == DEFAULT).then(|| overall(30)));
    }
    Ok(thesis.zip(default).is_none_or(|(thesis, default)| default >= thesis + 20.0))
}
