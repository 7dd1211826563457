//! A line for each run as it ends, and then the means.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Context, Result};

use crate::cases::Case;
use crate::targets::Target;
use crate::tools::{Run, Tool};

const VERIFIED: &str = "ok";

const HEADER: [&str; 13] =
    ["model", "t", "tool", "rows", "cpu s", "wall s", "MB", "best", "/best", "/fastca", "rows/own", "cpu/own", "suite"];
const WIDTHS: [usize; 13] = [42, 1, 9, 6, 8, 8, 6, 6, 6, 7, 8, 8, 0];

const MEANS_HEADER: [&str; 13] = [
    "geometric means",
    "t",
    "tool",
    "verified",
    "cpu s",
    "most s",
    "/best",
    "/fastca",
    "</=/> best",
    "rows/own",
    "cpu/own",
    "if slow",
    "beats own in rows, cpu",
];
const MEANS_WIDTHS: [usize; 13] = [20, 1, 9, 8, 8, 8, 6, 7, 10, 8, 8, 12, 0];

/// One run. Ratios are there for verified suites only, and "own" is fewest's run on the same case.
#[derive(serde::Serialize)]
pub struct Line {
    set: String,
    model: String,
    t: usize,
    tool: Tool,
    rows: Option<usize>,
    cpu_s: f64,
    wall_s: f64,
    peak_mb: f64,
    best_published: Option<usize>,
    rows_to_best: Option<f64>,
    rows_to_fastca: Option<f64>,
    rows_to_own: Option<f64>,
    cpu_to_own: Option<f64>,
    suite: String,
}

impl Line {
    pub fn new(case: &Case, tool: Tool, run: &Run, own: Option<&Run>, target: Option<&Target>) -> Line {
        let verified = run.rows.filter(|_| run.fault.is_none());
        let rows_to = |other: Option<usize>| Some(verified? as f64 / other? as f64);
        let own = own.filter(|own| own.fault.is_none());
        let best_published = target.and_then(|target| target.best_published);
        Line {
            set: case.set.clone(),
            model: case.file_name(),
            t: case.strength,
            tool,
            rows: run.rows,
            cpu_s: run.cost.cpu,
            wall_s: run.cost.wall,
            peak_mb: run.cost.peak_megabytes,
            best_published,
            rows_to_best: rows_to(best_published),
            rows_to_fastca: rows_to(target.and_then(|target| target.fastca_rows)),
            rows_to_own: rows_to(own.and_then(|own| own.rows)),
            cpu_to_own: verified.and(own).map(|own| run.cost.cpu / own.cost.cpu),
            suite: run.fault.as_deref().unwrap_or(if tool == Tool::Fastca { "recorded" } else { VERIFIED }).to_owned(),
        }
    }

    fn cells(&self) -> [String; 13] {
        [
            format!("{}/{}", self.set, self.model),
            self.t.to_string(),
            name(self.tool),
            shown(self.rows.map(|rows| rows as f64), 0),
            shown(Some(self.cpu_s), 4),
            shown(Some(self.wall_s), 4),
            shown(Some(self.peak_mb), 0),
            shown(self.best_published.map(|rows| rows as f64), 0),
            shown(self.rows_to_best, 3),
            shown(self.rows_to_fastca, 3),
            shown(self.rows_to_own, 3),
            shown(self.cpu_to_own, 2),
            self.suite.clone(),
        ]
    }
}

fn name(tool: Tool) -> String {
    format!("{tool:?}").to_lowercase()
}

fn shown(number: Option<f64>, decimals: usize) -> String {
    number.map_or_else(|| "-".to_owned(), |number| format!("{number:.decimals$}"))
}

fn print(cells: &[impl AsRef<str>], widths: &[usize]) -> Result<()> {
    let rest = cells.iter().zip(widths).skip(1).map(|(cell, &width)| format!("  {:>width$}", cell.as_ref()));
    Ok(writeln!(stdout(), "{:1$}{2}", cells[0].as_ref(), widths[0], rest.collect::<String>())?)
}

fn geometric_mean(lines: &[&Line], figure: impl Fn(&Line) -> Option<f64>) -> Option<f64> {
    let logs: Vec<f64> = lines.iter().filter_map(|line| figure(line)).map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

fn means(set: &str, lines: &[&Line], slow: f64) -> [String; 13] {
    let count = |is_so: &dyn Fn(&Line) -> bool| lines.iter().filter(|line| is_so(line)).count();
    let [below, at, above] = [f64::lt, f64::eq, f64::gt]
        .map(|compare| count(&|line| line.rows_to_best.is_some_and(|ratio| compare(&ratio, &1.0))));
    let beats = |ratio: fn(&Line) -> Option<f64>| count(&|line| ratio(line).is_some_and(|ratio| ratio < 1.0));
    let if_slow = |line: &Line| line.cpu_to_own.filter(|_| line.cpu_s >= slow);
    let for_peer = |text: String| if lines[0].tool == Tool::Fewest { "-".to_owned() } else { text };
    [
        set.to_owned(),
        lines[0].t.to_string(),
        name(lines[0].tool),
        format!("{}/{}", count(&|line| line.suite == VERIFIED), lines.len()),
        shown(geometric_mean(lines, |line| Some(line.cpu_s)), 4),
        shown(lines.iter().map(|line| line.cpu_s).reduce(f64::max), 4),
        shown(geometric_mean(lines, |line| line.rows_to_best), 3),
        shown(geometric_mean(lines, |line| line.rows_to_fastca), 3),
        format!("{below}/{at}/{above}"),
        shown(geometric_mean(lines, |line| line.rows_to_own), 3),
        shown(geometric_mean(lines, |line| line.cpu_to_own), 2),
        for_peer(format!("{} ({})", shown(geometric_mean(lines, if_slow), 1), count(&|line| if_slow(line).is_some()))),
        for_peer(format!("{}, {}", beats(|line| line.rows_to_own), beats(|line| line.cpu_to_own))),
    ]
}

/// The lines so far.
pub struct Report {
    lines: Vec<Line>,
    file: Option<csv::Writer<File>>,
}

impl Report {
    pub fn start(tsv: Option<&Path>) -> Result<Report> {
        let file = tsv.map(|path| csv::WriterBuilder::new().delimiter(b'\t').from_path(path)).transpose();
        let file = file.context("cannot save the lines")?;
        print(&HEADER, &WIDTHS)?;
        Ok(Report { lines: Vec::new(), file })
    }

    pub fn add(&mut self, line: Line) -> Result<()> {
        print(&line.cells(), &WIDTHS)?;
        if let Some(file) = &mut self.file {
            file.serialize(&line)?;
            file.flush()?;
        }
        self.lines.push(line);
        Ok(())
    }

    /// The lines by strength, tool and the set that `set_of` puts them in.
    fn groups<'a>(&'a self, set_of: impl Fn(&'a Line) -> &'a str) -> BTreeMap<(usize, &'a str, Tool), Vec<&'a Line>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.lines.iter().for_each(|line| groups.entry((line.t, set_of(line), line.tool)).or_default().push(line));
        groups
    }

    pub fn print_means(&self, slow: f64) -> Result<()> {
        writeln!(stdout())?;
        print(&MEANS_HEADER, &MEANS_WIDTHS)?;
        let (by_set, in_all) = (self.groups(|line| &line.set), self.groups(|_| "all"));
        let totals = in_all.iter().filter(|_| in_all.len() < by_set.len());
        by_set.iter().chain(totals).try_for_each(|((_, set, _), lines)| print(&means(set, lines, slow), &MEANS_WIDTHS))
    }

    /// Where fewest gave no verified suite, or its suites are over `budget`.
    pub fn faults(&self, budget: Option<f64>) -> Vec<String> {
        let wrong = self.lines.iter().filter(|line| line.tool == Tool::Fewest && line.suite != VERIFIED);
        let wrong = wrong.map(|line| format!("{}/{} at t={}: {}", line.set, line.model, line.t, line.suite));
        let large = self.groups(|line| &line.set).into_iter().filter_map(|((strength, set, tool), lines)| {
            let (mean, budget) = (geometric_mean(&lines, |line| line.rows_to_best)?, budget?);
            let fault = format!("{set} at t={strength}: {mean:.4} times the published sizes; the budget is {budget}");
            (tool == Tool::Fewest && mean > budget).then_some(fault)
        });
        wrong.chain(large).collect()
    }
}
