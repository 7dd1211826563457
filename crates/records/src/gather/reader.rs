//! Hands each file to its reader, and then puts together what they found.

use std::path::Path;

use fewest_mcdc::{Formulas, Suite as Measured};
use fewest_model::{Diagnostic, Diagnostics, Source, Space, SuiteFile, parse_suite, read_model};
use fewest_rank::{COVERED, Evidence, FAULTS, Forecast};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;

use super::roster::{Faults, Roster, rearranged};
use super::{Gathered, Sources};
use crate::change::{BlindSpots, Change, Given};
use crate::coverage::{self, Covered, Elements, Recording, coveragepy, matrix, pairs, suite};
use crate::data::{Data, Lookup};
use crate::history::History;
use crate::input::{Input, Kind, files_of};
use crate::{Names, list};

/// The endings by which a model is told among the inputs.
const MODEL_ENDINGS: [&str; 11] =
    ["bool", "pict", "acts", "ctw", "ctwedge", "casa", "citmodel", "model", "cnf", "dimacs", "toml"];

/// Whether an input is taken for a model, by its ending.
pub fn is_model(path: &Path) -> bool {
    MODEL_ENDINGS.contains(&fewest_model::ending(path).as_str())
}

/// Reads all sources, and matches the names that they give to tests.
pub fn gather(sources: &Sources) -> Result<Gathered, Diagnostics> {
    let (models, inputs): (Vec<_>, Vec<_>) = sources.inputs.iter().partition(|path| is_model(path));
    let model = sources
        .model
        .iter()
        .chain(models)
        .at_most_one()
        .map_err(|_| Diagnostic::error("give one model, not several"))?;
    let mut reader = Reader::new(sources);
    if let Some(path) = model.filter(|path| Formulas::is_file(path)) {
        let formulas = Formulas::parse(&Source::read(path)?)?;
        (reader.space, reader.formulas) = (Some(formulas.lenient_space()), Some(formulas));
    } else if let Some(model) = model.map(|path| read_model(path, None)).transpose()? {
        (reader.space, reader.warnings) = (Some(model.space), model.warnings);
    }
    for (path, is_history) in
        inputs.into_iter().map(|path| (path, false)).chain(sources.history.iter().map(|path| (path, true)))
    {
        reader.read_all(path, is_history)?;
    }
    for path in &sources.data {
        reader.data.push(Data::read(&Input::read(path)?)?);
    }
    if let Some(path) = &sources.tests {
        reader.set_list(&Input::read(path)?)?;
    }
    Ok(reader.join()?)
}

#[derive(Deserialize)]
struct Json<'a> {
    #[serde(borrow)]
    files: Option<IndexMap<String, coveragepy::FileReport<'a>>>,
    tests: Option<Vec<suite::JsonTest>>,
}

struct Reader<'a> {
    sources: &'a Sources,
    recording: Recording,
    rows: matrix::Rows,
    generated: Vec<Covered>,
    space: Option<Space>,
    formulas: Option<Formulas>,
    suite: Option<SuiteFile>,
    measured: Vec<Measured>,
    history: History,
    data: Vec<Data>,
    list: Option<(String, Names)>,
    /// A diff among the inputs. It is kept, because a pipe cannot be read again.
    diff: Option<Input>,
    warnings: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(sources: &'a Sources) -> Reader<'a> {
        Reader {
            sources,
            recording: Recording::new(sources.level),
            rows: matrix::Rows::default(),
            generated: Vec::new(),
            space: None,
            formulas: None,
            suite: None,
            measured: Vec::new(),
            history: History::default(),
            data: Vec::new(),
            list: None,
            diff: None,
            warnings: Vec::new(),
        }
    }

    /// Reads a file, or a folder's reports. A folder may hold logs and pages too, which are passed over.
    fn read_all(&mut self, path: &Path, is_history: bool) -> Result<(), Diagnostic> {
        if !is_history && Measured::is_recording(path) {
            self.measured.push(Measured::read_recording(path)?);
            return Ok(());
        }
        let is_matrix =
            |(start, _): &(Input, u64)| !is_history && self.space.is_none() && start.kind() == Ok(Kind::Matrix);
        if Input::start_of(path).filter(is_matrix).is_some_and(|(_, size)| self.rows.stream(path, size)) {
            return Ok(());
        }
        let (is_folder, mut has_report) = (path.is_dir(), false);
        for file in files_of(path)? {
            let input = Input::read(&file)?;
            let kind = input.kind();
            let is_run = matches!(kind, Ok(Kind::Junit | Kind::History));
            let is_coverage = matches!(kind, Ok(Kind::CoverageDatabase | Kind::Lcov | Kind::GoProfile | Kind::Jacoco));
            if is_folder && !is_run && (is_history || !is_coverage) {
                continue;
            }
            has_report = true;
            match (&self.space, kind) {
                (_, kind) if is_history && !is_run => self.history.read(&input, kind.map(|_| Kind::History)?)?,
                (Some(space), _) if !is_run && self.suite.is_none() => {
                    let file = parse_suite(&input.name(), &input.bytes, space)?;
                    self.warnings.extend(file.strays.iter().map(|stray| stray.diagnostic.clone().into_warning()));
                    if let Some(formulas) = &self.formulas {
                        self.measured.push(formulas.evaluate(&file, Default::default()).0);
                    } else {
                        let strength = self.sources.strength.or(space.strength).unwrap_or(2);
                        self.generated.push(suite::of_model(space, &file, strength)?);
                    }
                    self.suite = Some(file);
                }
                (_, kind) => self.read(&input, kind?)?,
            }
        }
        let nothing = || Diagnostic::error(format!("{} holds no reports", path.display()));
        if has_report {
            Ok(())
        } else {
            Err(nothing().with_help("a folder is searched for lcov, Go, JaCoCo, coverage.py and JUnit files"))
        }
    }

    fn read(&mut self, input: &Input, kind: Kind) -> Result<(), Diagnostic> {
        match kind {
            Kind::Matrix => self.rows.read(input),
            Kind::CoverageDatabase => coveragepy::read_database(input, &mut self.recording),
            Kind::Json => self.read_json(input),
            Kind::Lcov => coverage::lcov::read(input, &mut self.recording),
            Kind::GoProfile => coverage::go::read(input, &mut self.recording),
            Kind::Jacoco => coverage::jacoco::read(input, &mut self.recording),
            Kind::Junit | Kind::History => self.history.read(input, kind),
            Kind::Data => Data::read(input).map(|data| self.data.push(data)),
            Kind::List => self.set_list(input),
            Kind::Diff => {
                match self.diff.replace(input.clone()).map(|other| other.name()).or(self.sources.diff.clone()) {
                    Some(other) => {
                        Err(Diagnostic::error(format!("both {other} and {} are changes; give one", input.name())))
                    }
                    None => Ok(()),
                }
            }
        }
    }

    fn read_json(&mut self, input: &Input) -> Result<(), Diagnostic> {
        let source = input.source()?;
        if Measured::is_file(&input.bytes) {
            self.measured.push(Measured::parse(&source)?);
            return Ok(());
        }
        let json: Json = source.parse_json(source.text()).map_err(|error| error.within("cannot read this JSON"))?;
        match (json.files, json.tests) {
            (Some(files), _) => coveragepy::read_report(&source, &files, &mut self.recording),
            (_, Some(tests)) => {
                suite::of_json(&tests, self.sources.strength.unwrap_or(2)).map(|own| self.generated.push(own))
            }
            _ => {
                let error =
                    Diagnostic::error(format!("{} is JSON, but neither coverage.py's nor a suite", input.name()));
                Err(error.with_help(coverage::ANY_TOOL))
            }
        }
    }

    fn set_list(&mut self, input: &Input) -> Result<(), Diagnostic> {
        match self.list.replace((input.name(), list::read(input)?)) {
            Some((other, _)) => Err(Diagnostic::error(format!(
                "both {other} and {} are taken for lists of tests; give one",
                input.name()
            ))),
            None => Ok(()),
        }
    }

    /// All suites with decisions as one.
    fn merged(&mut self) -> Option<Measured> {
        let mut all = std::mem::take(&mut self.measured);
        all.iter_mut().for_each(|own| own.set_criterion(self.sources.criterion.unwrap_or(own.criterion)));
        (!all.is_empty()).then(|| Measured::merge(all))
    }

    fn covered(&mut self, measured: Option<&Measured>) -> Result<Option<Covered>, Diagnostic> {
        if self.space.is_some() && self.suite.is_none() {
            return Err(
                Diagnostic::error("a model needs its suite").with_help("write one with `fewest gen`, and give both")
            );
        }
        let (rows, recording) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.recording));
        let mut all = std::mem::take(&mut self.generated);
        all.extend(measured.map(|own| pairs::roll(own, self.sources.strength.unwrap_or(2))).transpose()?);
        all.extend((!rows.is_empty()).then(|| rows.finish()));
        let will_be_matched = self.list.is_some() || !self.history.tests.is_empty();
        all.extend((!recording.is_empty()).then(|| recording.finish(will_be_matched)).transpose()?);
        let mixed = |_| {
            Diagnostic::error(
                "a matrix, a generated suite and coverage of code count different things; give one of them",
            )
        };
        all.into_iter().at_most_one().map_err(mixed)
    }

    fn join(mut self) -> Result<Gathered, Diagnostic> {
        let commit = self.recording.commit.take();
        let measured = self.merged();
        let (covering, covered) =
            self.covered(measured.as_ref())?.map(|own| (own.tests, (own.matrix, own.elements))).unzip();
        let (covering, (mut matrix, elements)) = (covering.unwrap_or_default(), covered.unzip());
        let faults = self.sources.faults.as_deref().map(Faults::read).transpose()?;
        let described: Names = self.data.iter().flat_map(Data::tests).collect();
        let roster = Roster::new(self.list, covering, &self.history.tests, described)?;
        let Roster { mut tests, mut rows, mut is_new, of_history, deleted } = roster;
        let fault_rows = faults.as_ref().map(|faults| faults.rows_for(&mut tests, deleted.is_some())).transpose()?;
        rows.resize(tests.len(), None);
        is_new.resize(tests.len(), false);
        if tests.is_empty() {
            return Err(Diagnostic::error("the inputs name no test"));
        }
        if let Some(name) = tests.iter().find(|name| name.contains(['\n', '\r'])) {
            return Err(Diagnostic::error(format!(
                "the name {name:?} holds a line break, so it cannot stand in a list"
            )));
        }

        let existing = || rows.iter().flatten().copied().sorted().dedup().collect();
        let paired = measured.map(|suite| pairs::choose(suite, existing(), self.sources.seed, &mut matrix));

        let mut evidence = Evidence::new(tests.len());
        evidence.set_random(self.sources.seed);
        evidence.set_per_test("is_new", is_new.iter().map(|&is_new| f64::from(is_new)).collect());
        if let Some(matrix) = matrix {
            evidence.set_matrix(COVERED, rearranged(matrix, &rows));
        }
        let (mut of_faults, mut durations) = (None, None);
        if let Some((faults, rows)) = faults.zip(fault_rows) {
            evidence.set_matrix(FAULTS, rearranged(faults.covered.matrix, &rows));
            durations = faults.durations.map(|own| rows.iter().map(|row| row.map_or(0.0, |row| own[row])).collect());
            of_faults = Some(faults.covered.elements);
        }
        let mut blind = BlindSpots::default();
        if let Some(diff) = self.diff.map(Given::File).or(self.sources.diff.as_deref().map(Given::of).transpose()?) {
            let recorded_at = self.sources.recorded_at.as_deref().map(Given::of).transpose()?;
            let change = Change::read(diff, recorded_at, commit.as_deref(), &mut self.warnings)?;
            blind = change.mark(&mut evidence, &tests, elements.as_ref());
        }

        let mut builds = self.history.builds(&of_history);
        builds.iter_mut().for_each(|build| build.retain(|outcome| outcome.test < tests.len()));
        let mut timeless = (!builds.is_empty()).then(|| evidence.clone());
        if !builds.is_empty() {
            let mut forecast = Forecast::default();
            builds.iter().for_each(|build| forecast.learn(build));
            forecast.describe(&(0..tests.len()).collect_vec(), &mut evidence);
        }
        let elements_of =
            |over: &str| Lookup::of(if over == COVERED { elements.as_ref()? } else { of_faults.as_ref()? });
        for data in &self.data {
            self.warnings.extend(data.add_to(&mut evidence, &tests, elements_of)?);
            timeless.as_mut().map(|timeless| data.add_to(timeless, &tests, elements_of)).transpose()?;
        }
        Ok(Gathered {
            names: tests.into_iter().collect(),
            evidence,
            has_levels: matches!(elements, Some(Elements::Code { .. })),
            has_strength: matches!(elements, Some(Elements::Combinations))
                && paired.as_ref().is_none_or(|own| own.suite.decisions.is_empty()),
            has_list: deleted.is_some(),
            is_new,
            deleted: deleted.unwrap_or(0),
            unseen_files: blind.unseen,
            unreached_files: blind.unreached,
            warnings: self.warnings,
            suite: self.space.zip(self.suite),
            paired,
            builds,
            durations,
            timeless,
        })
    }
}
