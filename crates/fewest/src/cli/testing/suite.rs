//! Where the tests of a run come from: the generator, a file, or a folder of results.

use std::path::Path;

use fewest::covering::{Generated, Options, Watcher, generate};
use fewest::model::{PartialRow, Space, Suite, SuiteFile, parse_suite, read_bytes, read_suite};
use fewest::run::{Identity, Results, Test};
use fewest::verify;
use itertools::Itertools;

use crate::cli::flags::suite::SuiteFlags;
use crate::cli::generate::combinations::refusal;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, diagnosed};
use crate::cli::watch::Watch;
use crate::cli::{flaws, remote, terminal};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The baseline if there is one, and else the generator.
    Model,
    File(&'a Path),
    Results(&'a Results),
}

/// The tests to run.
pub struct Chosen {
    pub suite: Suite,
    /// The strength at which they cover the model, if they were made to.
    pub strength: Option<usize>,
    /// For the first tests, the id under which the baseline holds each, unless it had to change.
    pub former_ids: Vec<Option<String>>,
}

impl<'a> Source<'a> {
    /// Results of the same target, which spare running it again.
    pub fn earlier(self) -> Option<&'a Results> {
        if let Source::Results(results) = self { Some(results) } else { None }
    }

    /// Reads the file that holds the tests, unless they are to be generated.
    pub fn read<T>(
        self,
        baseline: Option<&Results>,
        read: impl FnOnce(&Path) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let results = self.earlier().or(baseline);
        let path = if let Source::File(path) = self { Some(path.to_owned()) } else { results.map(Results::suite_path) };
        path.map(|path| read(&path).map_err(|failure| remote::renamed(failure, &path, results))).transpose()
    }
}

impl SuiteFlags {
    /// The strength at which to cover again what failures hid, for a suite that has `own`.
    pub fn strength(&self, own: Option<usize>) -> usize {
        self.goal.strength.or(own).unwrap_or(0)
    }

    pub fn choose(
        &self,
        model: &ModelFlags,
        space: &mut Space,
        identity: &Identity,
        source: Source,
        baseline: Option<&Results>,
        threads: usize,
    ) -> Result<Chosen, Failure> {
        let plain = |suite, strength| Chosen { suite, strength, former_ids: Vec::new() };
        let is_same_model = |results: &Results| identity.changes(&results.manifest().job).next().is_none();
        let options = self.for_covering(space, threads);
        self.goal.refuse_goal()?;
        let points = self.points()?;
        match (source, baseline) {
            (Source::File(path), _) => {
                let suite = read_valid(path, None, space)?;
                let coverage = verify::cover(space, &suite.rows(), options.strength, 0);
                Ok(plain(suite, coverage.is_ok_and(|own| own.is_complete()).then_some(options.strength)))
            }
            (Source::Results(results), _) if !is_same_model(results) => {
                let (folder, model) = (results.name(), model.path.display());
                Err(Failure::BadInput(format!("{folder} holds results of another model than {model}")))
            }
            (Source::Results(results), _) => {
                Ok(plain(read_valid(&results.suite_path(), Some(results), space)?, results.manifest().strength))
            }
            (Source::Model, None) => {
                if let Some(points) = points {
                    let (suite, account) = self.draw(model, space, points)?;
                    terminal::say(&account);
                    return Ok(plain(suite, None));
                }
                let generated = generate_watched(model, space, &options)?;
                let strength = (generated.covered == generated.required).then_some(options.strength);
                Ok(plain(Suite::new(space, &generated.rows), strength))
            }
            (Source::Model, Some(baseline)) => {
                let (recorded, ids) = (baseline.manifest().strength, baseline.suite()?);
                let ids = ids.into_iter().map(|test| Some(test.id().to_owned())).collect_vec();
                let strength = self.goal.strength.max(recorded);
                if is_same_model(baseline) && strength == recorded {
                    return Ok(plain(read_valid(&baseline.suite_path(), Some(baseline), space)?, recorded));
                }
                let mut file = read(&baseline.suite_path(), Some(baseline), space)?;
                file.suite.list_numbers(space).map_err(diagnosed)?;
                let options =
                    Options { strength: strength.unwrap_or(1), keep: with_new_defaults(&file, space), ..options };
                Ok(carry_over(space, &file, ids, &generate_watched(model, space, &options)?, strength))
            }
        }
    }
}

fn generate_watched(model: &ModelFlags, space: &Space, options: &Options) -> Result<Generated, Failure> {
    let watch = Watch::start();
    let generated = generate(space, options, &watch);
    if watch.wants_stop() {
        return Err(Failure::Unfinished("interrupted; nothing has run".to_owned()));
    }
    generated.map_err(|error| refusal(error, model, space, options))
}

fn read(path: &Path, results: Option<&Results>, space: &Space) -> Result<SuiteFile, Failure> {
    let name = remote::suite_name(path, results);
    let file = if Path::new(&name) == path {
        read_suite(path, space)
    } else {
        read_bytes(path).and_then(|bytes| parse_suite(&name, &bytes, space))
    };
    let file = file.map_err(diagnosed)?;
    flaws::warn_about_suite(space, &file);
    Ok(file)
}

/// A test that cannot run as it is written is refused, as mending it would test something else.
fn read_valid(path: &Path, results: Option<&Results>, space: &Space) -> Result<Suite, Failure> {
    let file = read(path, results, space)?;
    let refusal = |test: usize, flaw: &verify::Flaw| {
        let (name, line, flaw) = (&file.name, file.lines[test], flaws::flaw(space, flaw));
        Failure::BadInput(format!("test {} ({name}:{line}) {flaw}\n`fewest gen --keep` mends a suite", test + 1))
    };
    if let Some(stray) = file.strays.first() {
        return Err(refusal(stray.test, &verify::Flaw::Malformed));
    }
    let invalid = verify::cover_suite(space, &file.suite, file.suite.rows(), 1, 0);
    let invalid = invalid.map(|report| report.invalid).unwrap_or_default();
    match invalid.first() {
        Some(invalid) => Err(refusal(invalid.row, &invalid.flaw)),
        None => Ok(file.suite),
    }
}

/// A parameter that is new had no say in the recorded tests, which is what its default stands for.
fn with_new_defaults(file: &SuiteFile, space: &Space) -> Vec<PartialRow> {
    let mut rows = file.suite.rows();
    for (at, parameter) in space.parameters.iter().enumerate() {
        if parameter.is_result || file.absent.contains(&at) {
            rows.iter_mut().for_each(|row| row[at] = Some(parameter.default).filter(|_| !parameter.is_result));
        }
    }
    rows
}

/// The baseline's tests as far as the model still allows them, and then those that it needs besides.
fn carry_over(
    space: &Space,
    file: &SuiteFile,
    mut ids: Vec<Option<String>>,
    generated: &Generated,
    strength: Option<usize>,
) -> Chosen {
    ids.resize(generated.kept.len(), None);
    file.strays.iter().for_each(|stray| ids[stray.test] = None);
    let mut former_ids = vec![None; generated.rows.len()];
    for (kept, id) in generated.kept.iter().zip(ids) {
        former_ids[kept.row] = id.filter(|_| kept.changed.iter().all(|at| file.absent.contains(at)));
    }
    let kept = former_ids.iter().flatten().count();
    terminal::say(&format!("kept {kept} of the baseline's tests, and added {}", former_ids.len() - kept));
    let places = generated.kept.iter().map(|kept| kept.row).collect_vec();
    Chosen { suite: Suite::after(space, &generated.rows, &file.suite, &places), strength, former_ids }
}
