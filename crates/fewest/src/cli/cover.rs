//! `fewest cover`.

use std::path::{Path, PathBuf};

use fewest::covering::Method;
use fewest::model::{Space, SuiteFile, read_suite};
use fewest::report::{List, Page};
use fewest::verify::{self, Combination, CoverReport, LocatingReport, TooLarge};
use itertools::Itertools;
use serde_json::json;

use super::input::{self, AnyModel, GoalFlags, ModelFlags};
use super::machines::Diagram;
use super::machines::cover::Showing;
use super::outcome::{Failure, Verdict};
use super::pages::{PageFlags, Pages, parameters};
use super::sample::{RangeFlags, refuse};
use super::wording::{self, counted, number};
use super::{mcdc, terminal};

/// How many combinations are listed without `--all`.
const MOST_LISTED: usize = 1000;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelFlags,
    /// Tests from fewest, PICT, ACTS or a spreadsheet. Leave it out if MODEL is a suite or recording of Rust code
    suite: Option<PathBuf>,
    #[command(flatten)]
    goal: GoalFlags,
    /// List every missing combination, not only the first 1,000
    #[arg(long)]
    all: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Draw a state machine with its coverage instead
    #[arg(long, value_name = "NAME", ignore_case = true, conflicts_with = "json")]
    format: Option<Diagram>,
    #[command(flatten)]
    ranges: RangeFlags,
    #[command(flatten)]
    report: PageFlags,
}

/// A suite, and all that was found out about it.
struct Measured {
    space: Space,
    file: SuiteFile,
    strength: usize,
    report: CoverReport,
    locating: Option<LocatingReport>,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    refuse(&[("--method", arguments.goal.sampling_method().is_some())], "must be covering or locating here")?;
    let pages = arguments.report.open(None)?;
    let (subject, criterion) = (&arguments.model.path, arguments.goal.criterion());
    let model = arguments
        .model
        .read()
        .map_err(|error| if subject.is_file() { error } else { arguments.suite().err().unwrap_or(error) })?;
    let outlets = |pages| mcdc::Outlets { subject, is_json: arguments.json, pages };
    if matches!(model, AnyModel::Formulas(_) | AnyModel::Measured(_)) {
        refuse(&[&arguments.goal.for_combinations()[..], &arguments.ranges.for_ranges()].concat(), "is not for MC/DC")?;
    }
    arguments.goal.refuse_unless_machine(&model, &[])?;
    refuse(
        &[("--format", arguments.format.is_some() && !matches!(model, AnyModel::Machines(_)))],
        "is for state machines",
    )?;
    match model {
        AnyModel::Machines(model) => {
            refuse(&arguments.ranges.for_ranges(), "is not for state machines")?;
            if criterion.is_some() {
                refuse(&[("--format", arguments.format.is_some())], "is not for MC/DC")?;
                arguments.goal.for_machines()?;
                let model = mcdc::guards::measured(model, criterion)?;
                return mcdc::guards::cover(&model, &arguments.model, arguments.suite()?, outlets(pages));
            }
            let showing =
                Showing { is_json: arguments.json, lists_all: arguments.all, diagram: arguments.format, pages };
            super::machines::cover::run(&model, &arguments.model, &arguments.goal, arguments.suite()?, showing)
        }
        AnyModel::Parameters(model) => cover_combinations(arguments, model.space, pages),
        AnyModel::Tables(model) => {
            refuse(&arguments.goal.for_combinations(), "is not for decision tables")?;
            let (suite, goal) = (arguments.suite()?, arguments.ranges.goal(&arguments.goal)?);
            match criterion {
                Some(criterion) => super::tables::cover::conditions(&model, suite, criterion, outlets(pages)),
                None => super::tables::cover::run(&model, suite, goal, arguments.json, arguments.all, pages),
            }
        }
        AnyModel::Formulas(formulas) => {
            mcdc::formulas::cover(&formulas, arguments.suite()?, criterion.unwrap_or_default(), outlets(pages))
        }
        AnyModel::Measured(suite) => mcdc::cover_measured(suite, arguments.suite.as_deref(), criterion, outlets(pages)),
    }
}

impl Arguments {
    fn suite(&self) -> Result<&Path, Failure> {
        self.suite.as_deref().ok_or_else(|| mcdc::needs_suite(&self.model.path))
    }
}

fn cover_combinations(arguments: &Arguments, mut space: Space, pages: Pages) -> Result<Verdict, Failure> {
    arguments.goal.refuse_goal()?;
    arguments.ranges.apply(&mut space)?;
    let file = read_suite(arguments.suite()?, &space).map_err(|error| Failure::Diagnosed(error.to_string()))?;
    input::warn_about_suite(&space, &file);
    let measured = measure(arguments, space, file).map_err(|error| Failure::BadInput(error.to_string()))?;
    // Sampled numbers may satisfy constraints that no listed ones do.
    let is_sampled = measured.file.suite.numbers.iter().flatten().any(Option::is_some);
    if measured.report.required == 0 && !is_sampled && verify::contradiction(&measured.space).is_some() {
        return Err(arguments.model.contradiction(&measured.space));
    }
    terminal::print(if arguments.json { measured.json() } else { measured.text() }.as_bytes())?;
    let is_well = measured.report.is_complete() && measured.locating.as_ref().is_none_or(|own| own.ambiguous == 0);
    let mut line = measured.closing_line();
    pages.write(|| Ok(measured.page(arguments.model.page("cover", &line, is_well))))?;
    let CoverReport { required, covered, missing, .. } = measured.report;
    if (missing.len() as u64) < required - covered {
        line += &format!("; --all lists all {} that are missing", number(required - covered));
    }
    terminal::say(&line);
    Ok(if is_well { Verdict::AllIsWell } else { Verdict::Findings })
}

fn measure(arguments: &Arguments, space: Space, file: SuiteFile) -> Result<Measured, TooLarge> {
    let mut rows = file.suite.rows();
    // A row without cells is invalid to the verifier, as a test with an unknown value must be.
    file.strays.iter().for_each(|stray| rows[stray.test].clear());
    let strength = arguments.goal.strength(&space);
    let listed = if arguments.all { usize::MAX } else { MOST_LISTED };
    let locating = (arguments.goal.method() == Method::Locating)
        .then(|| verify::indistinguishable(&space, &rows, strength, listed))
        .transpose()?;
    let report = verify::cover_suite(&space, &file.suite, rows, strength, listed)?;
    Ok(Measured { space, file, strength, report, locating })
}

impl Measured {
    fn confused(&self) -> impl Iterator<Item = &[Combination; 2]> {
        self.locating.iter().flat_map(|locating| &locating.confused)
    }

    fn text(&self) -> String {
        let shown = |combination: &Combination| wording::settings(&self.space, combination);
        let invalid = self.report.invalid.iter().map(|invalid| {
            let (line, flaw) = (self.file.lines[invalid.row], input::flaw(&self.space, &invalid.flaw));
            format!("invalid: test {} ({}:{line}) {flaw}\n", invalid.row + 1, self.file.name)
        });
        let missing = self.report.missing.iter().map(|combination| format!("missing: {}\n", shown(combination)));
        let confused = self.confused().map(|[one, other]| format!("confused: {} with {}\n", shown(one), shown(other)));
        invalid.chain(missing).chain(confused).collect()
    }

    fn json(&self) -> String {
        let values = |combination: &Combination| wording::json_settings(&self.space, combination);
        let mut json = json!({
            "version": JSON_VERSION,
            "strength": self.strength,
            "tests": self.file.suite.tests.len(),
            "required": self.report.required,
            "covered": self.report.covered,
            "invalid": self.report.invalid.iter().map(|invalid| invalid.row + 1).collect_vec(),
            "missing": self.report.missing.iter().map(values).collect_vec(),
        });
        if let Some(locating) = &self.locating {
            json["ambiguous"] = json!(locating.ambiguous);
            json["confused"] = self.confused().map(|pair| pair.iter().map(values).collect_vec()).collect();
        }
        format!("{json}\n")
    }

    fn page(&self, mut page: Page) -> Page {
        let Measured { space, file, report, .. } = self;
        let shown = |combination: &Combination| wording::settings(space, combination);
        let invalid = report.invalid.iter().map(|own| {
            let place = format!("test {} ({}:{})", own.row + 1, file.name, file.lines[own.row]);
            [place, input::flaw(space, &own.flaw).split_whitespace().join(" ")]
        });
        page.add(List::new("Invalid tests", ["Test", "Flaw"], invalid));
        let missing = List::new("Missing", ["Values"], report.missing.iter().map(|own| [shown(own)]));
        page.add(List { total: report.required - report.covered, ..missing });
        page.add(List::new("Confused", ["Values", "With"], self.confused().map(|pair| pair.each_ref().map(shown))));
        let mut rows = file.suite.rows();
        report.invalid.iter().for_each(|invalid| rows[invalid.row].clear());
        parameters::with_suite(page, space, &file.suite, &rows, self.strength)
    }

    fn closing_line(&self) -> String {
        let CoverReport { required, covered, invalid, .. } = &self.report;
        let noun = wording::combination_in(&self.space, self.strength);
        let mut line = wording::coverage(self.file.suite.tests.len(), *covered, *required, &noun);
        match self.locating.as_ref().map(|locating| locating.ambiguous) {
            None => {}
            Some(0) => line += wording::and_tell_apart(self.file.suite.tests.len()),
            Some(count) => line += &format!("; {} cannot be told from another", number(count)),
        }
        if !invalid.is_empty() {
            line += &format!("; {}", counted(invalid.len() as u64, "invalid test"));
        }
        line
    }
}
