//! `fewest gen`.

pub mod combinations;
mod keep;
pub mod keep_sampled;
mod output;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use fewest::model::{Space, SuiteFormat};
use fewest::sampling::Points;

use self::output::OutputFlags;
use super::flags::suite::SuiteFlags;
use super::flags::values::{count, duration};
use super::flags::{ignore, refuse};
use super::input::{AnyModel, ModelFlags};
use super::outcome::{Failure, Verdict, bad_input};
use super::{machines, mcdc, pages, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    output: OutputFlags,
    /// The most threads to use; the suite does not depend on it [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = count::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    suite: SuiteFlags,
    /// Search for this long, such as 10s or 2m
    #[arg(long, help_heading = "The suite", group = "budget", value_name = "DURATION", value_parser = duration)]
    time: Option<Duration>,
    /// Stop searching as soon as N tests cover everything
    #[arg(long, help_heading = "The suite", value_name = "N")]
    enough: Option<usize>,
    /// Keep the tests of this suite, mend those that no longer fit, and add as few as possible
    #[arg(long, help_heading = "The suite", value_name = "SUITE")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
}

impl Arguments {
    /// With the defaults that depend on the kind of model.
    pub fn settled(mut self) -> Arguments {
        if self.model.is_plugin() && self.keep.is_none() && self.time.is_none() {
            self.suite.settle_for_plugin();
        }
        self
    }

    fn refuse_keep(&self, job: &str) -> Result<(), Failure> {
        refuse(&[("--keep", self.keep.is_some())], &format!("is not for {job}"))
    }

    /// Only covering and locating suites are searched for.
    fn ignore_search(&self, job: &str) {
        ignore(&[("--time", self.time.is_some()), ("--enough", self.enough.is_some())], &format!("on {job}"));
    }
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let (start, flags) = (Instant::now(), &arguments.suite);
    let points = flags.points()?;
    let model = arguments.model.read()?;
    flags.goal.refuse_unless_machine(&model, &flags.leaves.given())?;
    let mut space = match model {
        AnyModel::Machines(model) => {
            return walk_machines(arguments, &mcdc::guards::measured(model, flags.goal.criterion())?);
        }
        AnyModel::Parameters(model) => model.space,
        AnyModel::Tables(model) => return cover_rules(arguments, &model),
        AnyModel::Formulas(formulas) => return cover_formulas(arguments, &formulas),
        AnyModel::Measured(_) => return Err(mcdc::no_model(&arguments.model.path)),
    };
    flags.goal.refuse_goal()?;
    flags.ranges.apply(&mut space)?;
    match points {
        Some(points) => draw(arguments, &space, points),
        None => combinations::run(arguments, &space, start),
    }
}

fn cover_rules(arguments: &Arguments, model: &fewest::tables::Model) -> Result<Verdict, Failure> {
    let Arguments { model: named, suite: flags, output, .. } = arguments;
    arguments.refuse_keep("decision tables")?;
    arguments.ignore_search("decision tables");
    let (destination, pages) = output.open(named)?;
    let format = (!output.is_tck()).then(|| output.format(&destination, None)).transpose()?;
    let chosen = flags.choose_for_tables(model)?;
    destination.write(&match format {
        Some(format) => model.write(&chosen.tests, format).map_err(bad_input)?,
        None => model.write_tck(&chosen.tests).into_bytes(),
    })?;
    let page = named.page("gen", &chosen.account, chosen.verdict == Verdict::AllIsWell);
    pages.write(|| pages::tables::generated(page, model, &chosen.tests, flags.ranges.goal(&flags.goal)?))?;
    terminal::say(&chosen.account);
    Ok(chosen.verdict)
}

fn walk_machines(arguments: &Arguments, model: &fewest::machines::read::Model) -> Result<Verdict, Failure> {
    let Arguments { model: named, suite: flags, output, keep, .. } = arguments;
    let (options, plan) = (flags.for_machines()?, flags.leaves.plan(&flags.goal, &named.machines, flags.seed)?);
    arguments.ignore_search("state machines");
    let ((destination, pages), diagram) = (output.open(named)?, output.diagram());
    let format = diagram.is_none().then(|| output.format(&destination, None)).transpose()?.unwrap_or_default();
    let mut trees = named.machines.trees(model, plan.is_some());
    let surveys = named.machines.survey_beside(model, &mut trees, options);
    let kept = keep.as_deref().map(|path| machines::still_valid(model, &surveys, path, output.output.as_deref()));
    let kept = kept.transpose()?.unwrap_or_default();
    let chosen = machines::generate::Chosen::generate(&surveys, plan.as_ref(), trees, &kept, flags.most())?;
    destination.write(&diagram.map_or_else(|| chosen.write(format), |diagram| Ok(chosen.draw(diagram)))?)?;
    let page = named.page("gen", &chosen.account, chosen.verdict() == Verdict::AllIsWell);
    machines::report(pages, page, || chosen.write(SuiteFormat::Json))?;
    terminal::say(&chosen.account);
    Ok(chosen.verdict())
}

fn cover_formulas(arguments: &Arguments, formulas: &fewest::mcdc::Formulas) -> Result<Verdict, Failure> {
    let Arguments { model: named, suite: flags, output, .. } = arguments;
    arguments.refuse_keep("formulas")?;
    let criterion = flags.for_formulas()?;
    arguments.ignore_search("formulas");
    let (destination, pages) = output.open(named)?;
    let format = output.format(&destination, None)?;
    let (suite, report, line) = mcdc::formulas::generate(formulas, criterion, flags.seed, flags.most());
    destination.write(&suite.write(&formulas.space, format).map_err(bad_input)?)?;
    mcdc::draw(pages, "gen", &named.path, &line, &report)?;
    terminal::say(&line);
    Ok(Verdict::AllIsWell)
}

fn draw(arguments: &Arguments, space: &Space, points: Points) -> Result<Verdict, Failure> {
    let Arguments { model: named, suite: flags, output, .. } = arguments;
    refuse(&[("-t", flags.goal.strength.is_some())], "is not for sampling")?;
    arguments.refuse_keep("sampling")?;
    arguments.ignore_search("sampling");
    let (destination, pages) = output.open(named)?;
    let format = output.format(&destination, None)?;
    let (suite, account) = flags.draw(named, space, points)?;
    destination.write(&suite.write(space, format).map_err(bad_input)?)?;
    pages.write(|| Ok(pages::parameters::generated(named.page("gen", &account, true), space, &suite, None)))?;
    terminal::say(&account);
    Ok(Verdict::AllIsWell)
}
