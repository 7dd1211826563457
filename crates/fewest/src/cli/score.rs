//! `fewest score`.

use std::path::PathBuf;

use fewest::rank::{Budget, FAULTS, Replay, Score, Technique, fitting, score};
use fewest::records::Gathered;
use itertools::Itertools;
use serde_json::json;

use super::answer::JSON_VERSION;
use super::flags::values::budget;
use super::outcome::{Failure, Verdict, diagnosed};
use super::pages::PageFlags;
use super::ranking::{self, SourceFlags};
use super::terminal;
use super::wording::{counted, printable};

/// What is compared unless techniques are named.
const FOR_COVERAGE: [&str; 5] = ["default", "additional", "total", "random", "optimal"];
const FOR_HISTORY: [&str; 5] = ["default", "failures-per-second", "failure-history", "shortest-first", "random"];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: SourceFlags,
    /// The order to score, a name on each line; it may also stand among the inputs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tests", "technique"], requires = "faults")]
    order: Option<PathBuf>,
    /// The techniques to compare: built-in ones or TOML files [default: a few that fit the inputs]
    #[arg(long, value_name = "NAME|FILE", value_delimiter = ',')]
    technique: Vec<String>,
    /// The part of the order that counts for NAPFD: a time such as 5m, or a share of the whole time
    #[arg(long, value_name = "TIME|SHARE", value_parser = budget, default_value = "50%")]
    budget: Budget,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: PageFlags,
}

/// Scores with their names, and what they were taken on.
struct Table {
    rows: Vec<(String, Score)>,
    /// The order of each row, unless the rows are means over builds.
    orders: Vec<Vec<usize>>,
    /// `faults` or `builds`, and how many.
    basis: (&'static str, usize),
}

pub fn run(mut arguments: Arguments) -> Result<Verdict, Failure> {
    let named: Vec<Technique> = arguments.technique.iter().map(|word| ranking::technique(word)).try_collect()?;
    let pages = arguments.report.open(None)?;
    let is_order_stated = arguments.order.is_some();
    arguments.sources.inputs.extend(arguments.order.take());
    let level = named.first().and_then(Technique::level);
    let suite = arguments.sources.gather(level)?;
    let has_order = is_order_stated || suite.has_list && arguments.sources.tests.is_none() && named.is_empty();
    let table_of = |suite: &Gathered, words: &[String]| match arguments.sources.faults {
        Some(_) => against_faults(&arguments, words, suite, has_order),
        None => replayed(&arguments, words, suite),
    };
    // Each technique counts coverage at its own level, as it does in `order`.
    let alike = named.iter().take_while(|technique| !suite.has_levels || technique.level() == level).count();
    let mut table = table_of(&suite, &arguments.technique[..alike])?;
    for (word, technique) in arguments.technique.chunks(1).zip(&named).skip(alike) {
        let more = table_of(&arguments.sources.gather_quietly(technique.level())?, word)?;
        table.rows.extend(more.rows);
        table.orders.extend(more.orders);
    }
    let missed =
        suite.evidence.matrix(FAULTS).map_or(0, |faults| faults.holders().iter().filter(|&&own| own == 0).count());
    if missed > 0 {
        terminal::say(&format!("warning: the tests miss {}; only NAPFD counts that", counted(missed as u64, "fault")));
    }
    terminal::print(if arguments.json { table.json(&suite) } else { table.text() }.as_bytes())?;
    let line = match table.basis {
        ("builds", count) => {
            format!("means over the {} with a failure, of {}", counted(count as u64, "build"), suite.builds.len())
        }
        (_, count) => format!("{} and {}", counted(suite.names.len() as u64, "test"), counted(count as u64, "fault")),
    };
    let page = arguments.sources.page("score", &line);
    pages.write(|| Ok(super::pages::ranking::scored(page, &suite, &table.rows, &table.orders)))?;
    terminal::say(&line);
    Ok(Verdict::AllIsWell)
}

fn techniques(words: &[String], usual: &[&str]) -> Result<(Vec<String>, Vec<Technique>), Failure> {
    let names = if words.is_empty() { usual.iter().map(|&name| name.to_owned()).collect() } else { words.to_vec() };
    let techniques = names.iter().map(|word| ranking::technique(word)).try_collect()?;
    Ok((names, techniques))
}

fn against_faults(
    arguments: &Arguments,
    words: &[String],
    suite: &Gathered,
    has_order: bool,
) -> Result<Table, Failure> {
    let faults = suite.evidence.matrix(FAULTS).expect("faults were given");
    let costs =
        ranking::costs_for(suite.durations.as_deref().or(suite.costs()), suite.names.len(), Some(arguments.budget))?;
    let scored = |order: &[usize]| {
        let run = fitting(order, &costs, arguments.budget);
        score(order, faults, &costs, suite.evidence.per_column("severity"), run).ok_or_else(|| {
            Failure::BadInput("none of the tests reveals a fault, so there is nothing to score".to_owned())
        })
    };
    let (names, orders) = if has_order {
        (vec!["order".to_owned()], vec![(0..suite.names.len()).collect_vec()])
    } else {
        let has_coverage = suite.evidence.matrix(fewest::rank::COVERED).is_some();
        let (names, techniques) = techniques(words, if has_coverage { &FOR_COVERAGE } else { &FOR_HISTORY })?;
        (names, techniques.iter().map(|technique| suite.order(technique).map_err(diagnosed)).try_collect()?)
    };
    let rows =
        names.into_iter().zip(&orders).map(|(name, order)| scored(order).map(|own| (name, own))).try_collect()?;
    Ok(Table { rows, orders, basis: ("faults", faults.columns()) })
}

fn replayed(arguments: &Arguments, words: &[String], suite: &Gathered) -> Result<Table, Failure> {
    if suite.builds.is_empty() {
        return Err(Failure::BadInput(
            "scoring needs known faults (--faults FILE) or past builds (--history FILE)".to_owned(),
        ));
    }
    ranking::costs_for(suite.costs(), 0, Some(arguments.budget))?;
    let (names, techniques) = techniques(words, &FOR_HISTORY)?;
    let options = Replay { budget: arguments.budget, seed: arguments.sources.seed, ..Replay::default() };
    let scores = suite.replay(&techniques, &options).map_err(diagnosed)?;
    let means: Option<Vec<Score>> = scores.iter().map(|scores| Score::mean(scores)).collect();
    let means = means.ok_or_else(|| {
        Failure::BadInput("no past build has a failure and two tests, so there is nothing to score".to_owned())
    })?;
    Ok(Table { rows: names.into_iter().zip(means).collect(), orders: Vec::new(), basis: ("builds", scores[0].len()) })
}

impl Table {
    fn text(&self) -> String {
        let line = |(name, score): &(String, Score)| {
            let Score { apfd, apfdc, napfd, first_failure, first_failure_time, .. } = score;
            format!(
                "{}\t{apfd:.4}\t{apfdc:.4}\t{napfd:.4}\t{first_failure:.2}\t{first_failure_time:.4}\n",
                printable(name)
            )
        };
        format!(
            "technique\tapfd\tapfdc\tnapfd\tfirst_failure\tfirst_failure_time\n{}",
            self.rows.iter().map(line).join("")
        )
    }

    fn json(&self, suite: &Gathered) -> String {
        let row = |(name, score): &(String, Score)| {
            json!({
                "technique": name,
                "apfd": score.apfd,
                "apfdc": score.apfdc,
                "napfd": score.napfd,
                "first_failure": score.first_failure,
                "first_failure_time": score.first_failure_time,
            })
        };
        let scores = self.rows.iter().map(row).collect_vec();
        format!(
            "{}\n",
            json!({ "version": JSON_VERSION, "tests": suite.names.len(), self.basis.0: self.basis.1, "scores": scores })
        )
    }
}
