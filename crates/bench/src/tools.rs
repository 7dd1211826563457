//! The generators, and how each is run and judged.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use fewest_bench::measure::{Cost, measure};
use fewest_model::{PartialRow, read_suite};
use tempfile::TempDir;

use crate::cases::Case;
use crate::coverwise;

/// Runs of a process that does nothing; the cheapest is taken for its start-up.
const IDLE_RUNS: usize = 9;

/// What is left of a time, at the least, once Python's start-up is taken off: the difference is no finer than this.
const RESOLUTION: f64 = 0.001;

#[derive(clap::Args)]
pub struct ToolFlags {
    /// The binary to measure [default: the release build beside this program, which `cargo run` brings up to date]
    #[arg(long, value_name = "FILE")]
    fewest: Option<PathBuf>,
    /// Peers to run beside it
    #[arg(long, value_delimiter = ',', value_name = "NAME", value_parser = ["pict", "coverwise"], requires = "python")]
    peers: Vec<String>,
    /// A Python that has the packages pypict and coverwise
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// CPU seconds after which a peer is stopped
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    limit: u64,
    /// CPU seconds after which fewest is stopped
    #[arg(long, default_value_t = 1800, value_name = "SECONDS")]
    own_limit: u64,
    /// Run each case this often, and report the cheapest run
    #[arg(long, default_value_t = 1, value_name = "N")]
    repeat: usize,
    /// Threads for fewest
    #[arg(short = 'j', default_value_t = 1, value_name = "N")]
    jobs: usize,
    /// Further flags for `fewest gen`, such as --fast
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Fewest,
    Pict,
    Coverwise,
    /// Never run: its figures come from the targets.
    Fastca,
}

/// What came of one tool on one case.
pub struct Run {
    pub cost: Cost,
    /// The size of the suite, if there was one.
    pub rows: Option<usize>,
    /// Why there is no verified suite.
    pub fault: Option<String>,
}

/// The tools that were asked for, found and ready to run.
pub struct Bench<'a> {
    flags: &'a ToolFlags,
    tools: Vec<Tool>,
    fewest: PathBuf,
    python: OsString,
    coverwise: OsString,
    python_start: Cost,
    scratch: TempDir,
}

fn own_binary() -> Result<PathBuf> {
    if let Some(cargo) = std::env::var_os("CARGO") {
        let built = Command::new(cargo).args(["build", "--quiet", "--release", "--package", "fewest"]).status()?;
        ensure!(built.success(), "cannot build fewest");
    }
    Ok(std::env::current_exe()?.with_file_name("../release/fewest"))
}

impl Bench<'_> {
    pub fn new(flags: &ToolFlags) -> Result<Bench<'_>> {
        let mut bench = Bench {
            flags,
            tools: vec![Tool::Fewest],
            fewest: flags.fewest.clone().map_or_else(own_binary, Ok)?,
            python: flags.python.clone().unwrap_or_default().into(),
            coverwise: OsString::new(),
            python_start: Cost::default(),
            scratch: TempDir::new()?,
        };
        if flags.peers.iter().any(|peer| peer == "pict") {
            // All that `python -m pypict` does before it calls PICT.
            bench.python_start = bench.ask_python("import runpy, pypict.capi", IDLE_RUNS)?;
            eprintln!("Python's start-up, {:.1} ms of CPU, is taken off PICT's times", bench.python_start.cpu * 1e3);
            bench.tools.push(Tool::Pict);
        }
        if flags.peers.iter().any(|peer| peer == "coverwise") {
            bench.ask_python("import coverwise.cli; print(coverwise.cli.native_binary(), end='')", 1)?;
            bench.coverwise = fs::read_to_string(bench.output())?.into();
            bench.tools.push(Tool::Coverwise);
        }
        Ok(bench)
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn output(&self) -> PathBuf {
        self.scratch.path().join("output.tsv")
    }

    fn ask_python(&self, code: &str, runs: usize) -> Result<Cost> {
        let (cost, messages) =
            self.cheapest(&[self.python.clone(), "-c".into(), code.into()], self.flags.limit, runs)?;
        ensure!(cost.exit_code == Some(0), "a peer is not installed: {messages}");
        Ok(cost)
    }

    fn cheapest(&self, command: &[OsString], limit: u64, runs: usize) -> Result<(Cost, String)> {
        let mut best = measure(command, limit, &self.output())?;
        for _ in 1..runs {
            if best.0.exit_code != Some(0) {
                break;
            }
            let next = measure(command, limit, &self.output())?;
            if next.0.cpu < best.0.cpu || next.0.exit_code != Some(0) {
                best = next;
            }
        }
        Ok(best)
    }

    /// The command that runs `tool`, unless the model has no form that it reads.
    fn command(&self, tool: Tool, case: &Case, enough: Option<usize>) -> Result<Option<Vec<OsString>>> {
        let strength = case.strength;
        Ok(match tool {
            Tool::Fewest => {
                let (strength, jobs) = (format!("-t{strength}").into(), format!("-j{}", self.flags.jobs).into());
                let start = [self.fewest.clone().into(), "gen".into(), case.path.clone().into(), strength, jobs];
                let enough = enough.map(|rows| format!("--enough={rows}").into());
                Some([&start[..], enough.as_slice(), &self.flags.flags].concat())
            }
            Tool::Fastca => None,
            Tool::Pict => case.pict_twin().map(|twin| {
                vec![self.python.clone(), "-m".into(), "pypict".into(), twin.into(), format!("/o:{strength}").into()]
            }),
            Tool::Coverwise => {
                let Some(model) = coverwise::model(&case.space, strength) else { return Ok(None) };
                let path = self.scratch.path().join("model.json");
                fs::write(&path, model)?;
                Some(vec![self.coverwise.clone(), "generate".into(), path.into()])
            }
        })
    }

    /// Fewest stops at `enough` rows.
    pub fn run(&self, tool: Tool, case: &Case, enough: Option<usize>) -> Result<Option<Run>> {
        let Some(command) = self.command(tool, case, enough)? else { return Ok(None) };
        let limit = if tool == Tool::Fewest { self.flags.own_limit } else { self.flags.limit };
        let (mut cost, messages) = self.cheapest(&command, limit, self.flags.repeat)?;
        let rows = match cost.exit_code {
            Some(0) => read_rows(tool, &self.output(), case).map_err(|error| format!("unreadable: {error}")),
            Some(code) => Err(format!("exit {code}: {}", messages.lines().next().unwrap_or_default())),
            None if cost.cpu > 0.95 * limit as f64 => Err("timeout".to_owned()),
            None => Err("killed".to_owned()),
        };
        if tool == Tool::Pict {
            cost.cpu = (cost.cpu - self.python_start.cpu).max(RESOLUTION);
            cost.wall = (cost.wall - self.python_start.wall).max(RESOLUTION);
        }
        Ok(Some(match rows {
            Ok(rows) => Run { cost, rows: Some(rows.len()), fault: fault_in(&rows, case) },
            Err(fault) => Run { cost, rows: None, fault: Some(fault) },
        }))
    }
}

fn read_rows(tool: Tool, output: &Path, case: &Case) -> Result<Vec<PartialRow>> {
    if tool == Tool::Coverwise {
        return coverwise::rows(&fs::read(output)?, &case.space);
    }
    let file = read_suite(output, &case.space).map_err(|error| anyhow!(error.message))?;
    ensure!(file.strays.is_empty(), "{} unknown values", file.strays.len());
    Ok(file.suite.rows())
}

fn fault_in(rows: &[PartialRow], case: &Case) -> Option<String> {
    match fewest_verify::cover(&case.space, rows, case.strength, 0) {
        Ok(report) if report.is_complete() => None,
        Ok(report) => {
            Some(format!("WRONG: {} missing, {} invalid", report.required - report.covered, report.invalid.len()))
        }
        Err(error) => Some(format!("unverified: {error}")),
    }
}
