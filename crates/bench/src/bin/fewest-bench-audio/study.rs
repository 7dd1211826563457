//! The experiment of Valentan's thesis: mutation score by way of choosing tests and by their number.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use fewest_audio::{Launcher, Model, Plugin, Renderer, Tolerance};
use fewest_covering::{Budget, Options, Unwatched, generate};
use fewest_model::{Listing, Space, Suite};
use fewest_run::{Compare, Execution, Plan, Target};
use fewest_sampling::{Method, Points, Profile, sample};
use itertools::Itertools;

use crate::mutants::{PROGRAMS, build};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where mutants are built and kept
    folder: PathBuf,
    /// universalmutator's program
    #[arg(long, default_value = "mutate")]
    mutator: PathBuf,
    /// How many mutants of each program to take
    #[arg(long, default_value_t = 50)]
    mutants: usize,
    /// Take them from the half that is for tuning
    #[arg(long)]
    tuning: bool,
    /// How many tests of each suite to run at most
    #[arg(short = 'n', default_value_t = 100)]
    most_tests: usize,
    /// Only the strategies whose names hold one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

const THESIS: &str = "the thesis's set-up";
const DEFAULT: &str = "sobol (the default)";

#[derive(Clone, Copy)]
enum Choosing {
    Drawn(Method, Profile),
    Covering(usize),
}

struct Strategy {
    name: String,
    listing: Listing,
    choosing: Choosing,
}

fn strategies() -> Vec<Strategy> {
    let drawn = |name: &str, method, step, (default_chance, boundary_chance), keeps_discrete| Strategy {
        name: name.to_owned(),
        listing: Listing { step, ..Listing::default() },
        choosing: Choosing::Drawn(method, Profile { default_chance, boundary_chance, keeps_discrete }),
    };
    let mut all = vec![
        drawn(THESIS, Method::Random, None, (0.1, 0.0), false),
        drawn(DEFAULT, Method::Sobol, None, (0.1, 0.1), false),
        drawn("random", Method::Random, None, (0.1, 0.0), false),
        drawn("random, boundaries", Method::Random, None, (0.1, 0.1), false),
        drawn("random, steps of 0.25", Method::Random, Some(0.25), (0.0, 0.0), false),
        drawn("random, steps of 0.1", Method::Random, Some(0.1), (0.0, 0.0), false),
        drawn("random, boundaries, discrete", Method::Random, None, (0.1, 0.1), true),
    ];
    for ((strength, step), keeps_discrete) in
        [2, 3].into_iter().cartesian_product([0.25, 0.1]).cartesian_product([false, true])
    {
        all.push(Strategy {
            name: format!("t={strength}, steps of {step}{}", if keeps_discrete { ", discrete" } else { "" }),
            listing: Listing { step: Some(step), keeps_discrete, boundaries: false },
            choosing: Choosing::Covering(strength),
        });
    }
    all
}

impl Strategy {
    /// The thesis plays one signal at one rate. It has no notes, but a synthesizer keeps its melody, or nothing would sound.
    fn model(&self, plugin: &Plugin) -> Result<(Model, Tolerance)> {
        let mut model = Model::new(plugin.description(), None);
        if self.name != THESIS {
            return Ok((model, Tolerance::default()));
        }
        for setting in model.space().parameters.split_off(model.controls().len()) {
            let value = if setting.name == "host.signal" { "mono-noise" } else { &setting.choices[0].spellings[0] };
            model.limit(&setting.name, vec![value.to_owned()])?;
        }
        Ok((model, Tolerance { rmse: Some(0.001), ..Tolerance::default() }))
    }

    fn suite(&self, space: &mut Space, count: usize, seed: u64) -> Result<Suite> {
        space.relist(self.listing)?;
        let mut suite = match self.choosing {
            Choosing::Drawn(method, profile) => sample(space, Points::scrambled(method, seed), profile, count)?.suite,
            Choosing::Covering(strength) => {
                let options = Options { strength, seed, budget: Budget::Fast, ..Options::default() };
                Suite::new(space, &generate(space, &options, &Unwatched)?.rows)
            }
        };
        suite.tests.truncate(count);
        suite.list_numbers(space)?;
        Ok(suite)
    }

    /// For each mutant, how many tests it took to kill it.
    fn kills(&self, original: &Plugin, mutants: &[Plugin], arguments: &Arguments) -> Result<Vec<Option<usize>>> {
        let (model, tolerance) = self.model(original)?;
        let mut space = model.space();
        let mut suite = self.suite(&mut space, arguments.most_tests, arguments.seed)?;
        let plan = Plan::new(&space);
        let (tests, reference) = (plan.tests(&space, &mut suite)?, Renderer::new(original, &model, &[])?);
        let expected: Vec<Execution> = tests.iter().map(|test| reference.execute(test)).try_collect()?;
        let kill = |mutant: &Plugin| {
            let renderer = Renderer::new(mutant, &model, &[])?;
            for ((test, expected), count) in tests.iter().zip(&expected).zip(1..) {
                if tolerance.difference(expected, &renderer.execute(test)?)?.is_some() {
                    return Ok(Some(count));
                }
            }
            Ok(None)
        };
        mutants.iter().map(kill).collect()
    }
}

/// Does `work` for each program at once.
fn for_each<T: Sync, R: Send>(programs: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    thread::scope(|scope| {
        let threads = programs.iter().map(|program| scope.spawn(|| work(program))).collect_vec();
        threads.into_iter().map(|thread| thread.join().expect("no panic")).collect()
    })
}

fn score<'a>(kills: impl IntoIterator<Item = &'a Option<usize>>, tests: usize) -> f64 {
    let killed = kills.into_iter().map(|kill| kill.is_some_and(|kill| kill <= tests)).collect_vec();
    100.0 * killed.iter().filter(|&&own| own).count() as f64 / killed.len() as f64
}

pub fn run(arguments: &Arguments, mut launcher: Launcher) -> Result<bool> {
    launcher.limits.time = Duration::from_millis(500);
    let folder = std::path::absolute(&arguments.folder)?;
    let families = for_each(&PROGRAMS, |(name, program)| {
        let family = build(&folder.join(name), program, &arguments.mutator, arguments.tuning, arguments.mutants)?;
        let open = |path: &PathBuf| Plugin::open(path, None, &launcher);
        let (original, mutants) = (open(&family.original)?, family.mutants.iter().map(open).try_collect()?);
        println!(
            "{name}: {} parameters, {} statements, cyclomatic complexity {}, {} mutants",
            original.description().parameters.len(),
            family.lines,
            family.cyclomatic_complexity,
            family.mutants.len()
        );
        Ok::<(Plugin, Vec<Plugin>), _>((original, mutants))
    })?;
    let counts = [1, 3, 10, 30, 100, 300, 1000].into_iter().filter(|&count| count < arguments.most_tests);
    let counts = counts.chain([arguments.most_tests]).collect_vec();
    println!("| strategy | {} | {} |", counts.iter().join(" | "), PROGRAMS.map(|own| own.0).join(" | "));
    let (mut thesis, mut default) = (None, None);
    let is_wanted =
        |own: &Strategy| arguments.only.is_empty() || arguments.only.iter().any(|part| own.name.contains(part));
    for strategy in strategies().into_iter().filter(is_wanted) {
        let kills = for_each(&families, |(original, mutants)| strategy.kills(original, mutants, arguments))?;
        let overall = |count| score(kills.iter().flatten(), count);
        let scores = counts.iter().map(|&count| overall(count)).chain(kills.iter().map(|own| score(own, usize::MAX)));
        println!("| {} | {} |", strategy.name, scores.map(|score| format!("{score:.1}")).join(" | "));
        thesis = thesis.or((strategy.name == THESIS).then(|| overall(100)));
        default = default.or((strategy.name == DEFAULT).then(|| overall(30)));
    }
    Ok(thesis.zip(default).is_none_or(|(thesis, default)| default >= thesis + 20.0))
}
