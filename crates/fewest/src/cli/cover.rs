//! `fewest cover`.

use std::path::{Path, PathBuf};

use fewest::covering::Method;
use fewest::model::{Space, SuiteFile, read_suite};
use fewest::report::{List, Page};
use fewest::verify::{self, Combination, CoverReport, LocatingReport, TooLarge};
use itertools::Itertools;
use serde_json::json;

use super::answer::{AnswerFlags, JSON_VERSION, Outlets, and_invalid};
use super::flags::goal::GoalFlags;
use super::flags::ranges::RangeFlags;
use super::flags::refuse;
use super::input::{AnyModel, ModelFlags};
use super::machines::Diagram;
use super::outcome::{Failure, Verdict, bad_input, diagnosed};
use super::pages::parameters;
use super::wording::{self, number};
use super::{flaws, mcdc, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Tests from fewest, PICT, ACTS or a spreadsheet; `-` is standard input. Leave it out if MODEL is a suite or recording of Rust code
    #[arg(index = 2)]
    suite: Option<PathBuf>,
    #[command(flatten)]
    answer: AnswerFlags,
    /// Draw a state machine with its coverage instead
    #[arg(long, value_name = "NAME", ignore_case = true, conflicts_with = "json")]
    format: Option<Diagram>,
    #[command(flatten, next_help_heading = "The suite")]
    goal: GoalFlags,
    #[command(flatten)]
    ranges: RangeFlags,
    #[command(flatten)]
    model: ModelFlags,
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
    let (subject, criterion) = (&arguments.model.path, arguments.goal.criterion());
    let outlets = arguments.answer.open(subject)?;
    let model = arguments.model.read().map_err(|error| {
        if subject.is_file() || subject == "-" { error } else { arguments.suite().err().unwrap_or(error) }
    })?;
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
                return mcdc::guards::cover(&model, &arguments.model, arguments.suite()?, outlets);
            }
            super::machines::cover::run(
                &model,
                &arguments.model,
                &arguments.goal,
                arguments.suite()?,
                arguments.format,
                outlets,
            )
        }
        AnyModel::Parameters(model) => cover_combinations(arguments, model.space, outlets),
        AnyModel::Tables(model) => {
            refuse(&arguments.goal.for_combinations(), "is not for decision tables")?;
            let (suite, goal) = (arguments.suite()?, arguments.ranges.goal(&arguments.goal)?);
            match criterion {
                Some(criterion) => super::tables::cover::conditions(&model, suite, criterion, outlets),
                None => super::tables::cover::run(&model, suite, goal, outlets),
            }
        }
        AnyModel::Formulas(formulas) => {
            mcdc::formulas::cover(&formulas, arguments.suite()?, criterion.unwrap_or_default(), outlets)
        }
        AnyModel::Measured(suite) => mcdc::cover_measured(suite, arguments.suite.as_deref(), criterion, outlets),
    }
}

impl Arguments {
    fn suite(&self) -> Result<&Path, Failure> {
        self.suite.as_deref().ok_or_else(|| mcdc::needs_suite(&self.model.path))
    }
}

fn cover_combinations(arguments: &Arguments, mut space: Space, outlets: Outlets) -> Result<Verdict, Failure> {
    arguments.goal.refuse_goal()?;
    arguments.ranges.apply(&mut space)?;
    let file = read_suite(arguments.suite()?, &space).map_err(diagnosed)?;
    flaws::warn_about_suite(&space, &file);
    let measured = measure(&arguments.goal, space, file, outlets.most_listed()).map_err(bad_input)?;
    // Sampled numbers may satisfy constraints that no listed ones do.
    let is_sampled = measured.file.suite.numbers.iter().flatten().any(Option::is_some);
    if measured.report.required == 0 && !is_sampled && verify::contradiction(&measured.space).is_some() {
        return Err(arguments.model.contradiction(&measured.space));
    }
    terminal::print(if outlets.is_json { measured.json() } else { measured.text() }.as_bytes())?;
    let is_well = measured.report.is_complete() && measured.locating.as_ref().is_none_or(|own| own.ambiguous == 0);
    let (line, missing) = (measured.closing_line(), measured.report.required - measured.report.covered);
    let (page, rest) = (outlets.page("cover", &line, is_well), outlets.beyond_list(missing, "that are missing"));
    outlets.pages.write(|| Ok(measured.page(page)))?;
    terminal::say(&(line + &rest));
    Ok(Verdict::of(is_well))
}

fn measure(goal: &GoalFlags, space: Space, file: SuiteFile, listed: usize) -> Result<Measured, TooLarge> {
    let mut rows = file.suite.rows();
    // A row without cells is invalid to the verifier, as a test with an unknown value must be.
    file.strays.iter().for_each(|stray| rows[stray.test].clear());
    let strength = goal.strength(&space);
    let locating = (goal.method() == Method::Locating)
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
            let (line, flaw) = (self.file.lines[invalid.row], flaws::flaw(&self.space, &invalid.flaw));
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
            [place, flaws::flaw(space, &own.flaw).split_whitespace().join(" ")]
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
        line + &and_invalid(invalid.len())
    }
}
