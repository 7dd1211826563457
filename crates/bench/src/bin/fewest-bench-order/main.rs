//! Times `fewest order` and `fewest reduce` as whole processes and through the library, beside submodlib and OR-tools.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use fewest_bench::inputs::Coverage;
use fewest_bench::measure::{self, Cost};
use fewest_model::Source;
use fewest_rank::{Evidence, Matrix, ReduceOptions, Technique};
use itertools::Itertools;

/// The CPU seconds after which a process is stopped.
const LIMIT: u64 = 120;

/// Times `fewest order` and `fewest reduce`, and checks every order and cover
#[derive(Parser)]
struct Arguments {
    /// Matrices, which may be packed with xz
    matrices: Vec<PathBuf>,
    /// Also a synthetic matrix with this many tests, and ten times as many elements
    #[arg(long, value_name = "TESTS")]
    synthetic: Option<usize>,
    /// A Python that has submodlib-py and ortools
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// Report the quickest of N runs
    #[arg(long, value_name = "N", default_value_t = 3)]
    repeat: usize,
    /// The binary to measure
    #[arg(long, default_value = "target/release/fewest")]
    fewest: PathBuf,
}

struct Case<'a> {
    arguments: &'a Arguments,
    name: String,
    folder: &'a Path,
    matrix: Matrix,
    names: Vec<String>,
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|first| first == measure::LAUNCH) {
        return measure::launch(&words[1..]);
    }
    let (arguments, folder) = (Arguments::parse(), tempfile::tempdir()?);
    fs::write(folder.path().join("linear.toml"), include_str!("linear.toml"))?;
    println!("matrix\tjob\twall_ms\tcpu_ms\tpeak_mb\tlibrary_ms\tcover\tbound");
    for path in &arguments.matrices {
        let unpacked = Command::new("xz").arg("-dcf").arg(path).output().context("cannot start xz")?;
        ensure!(unpacked.status.success(), "cannot read {}", path.display());
        let name = path.iter().tail(2).map(|part| part.display()).join("/");
        Case::new(&arguments, name, folder.path(), &String::from_utf8(unpacked.stdout)?)?.run()?;
    }
    if let Some(tests) = arguments.synthetic {
        Case::new(&arguments, "synthetic".to_owned(), folder.path(), &Coverage::new(0, tests, 25).matrix())?.run()?;
    }
    Ok(())
}

fn ids(row: &str) -> impl Iterator<Item = u64> {
    row.split(' ').filter_map(|word| word.parse().ok())
}

impl<'a> Case<'a> {
    fn new(arguments: &'a Arguments, name: String, folder: &'a Path, text: &str) -> Result<Case<'a>> {
        fs::write(folder.join("matrix.tsv"), text)?;
        let (names, rows): (Vec<_>, Vec<_>) = text.lines().filter_map(|line| line.split_once('\t')).unzip();
        let all = rows.iter().flat_map(|row| ids(row)).unique().sorted().collect_vec();
        let matrix =
            Matrix::of_rows(rows.iter().map(|row| ids(row).map(|id| all.partition_point(|&other| other < id) as u32)));
        Ok(Case { arguments, name, folder, matrix, names: names.into_iter().map(str::to_owned).collect() })
    }

    fn run(&self) -> Result<()> {
        let (linear, evidence) = (self.folder.join("linear.toml"), Evidence::of_coverage(self.matrix.clone()));
        for job in ["additional", "linear", "default"] {
            let (technique, word) = match Technique::built_in(job) {
                Some(technique) => (technique, OsString::from(job)),
                None => (Technique::parse(&Source::read(&linear)?)?, linear.clone().into()),
            };
            let (cost, printed) =
                self.command(&self.arguments.fewest, &["order".into(), "--technique".into(), word])?;
            let (library, order) = self.timed(|| fewest_rank::order(&technique, &evidence));
            ensure!(printed.lines().eq(order?.iter().map(|&test| &self.names[test])), "the two orders differ");
            ensure!(printed.lines().sorted().eq(self.names.iter().sorted()), "the order is no permutation");
            self.report(job, cost, library, "\t");
        }

        let (cost, printed) = self.command(&self.arguments.fewest, &["reduce".into()])?;
        let (library, cover) = self.timed(|| fewest_rank::reduce(&self.matrix, &ReduceOptions::default()));
        ensure!(
            printed.lines().sorted().eq(cover.tests.iter().map(|&test| &self.names[test]).sorted()),
            "the two covers differ"
        );
        ensure!(
            !self.matrix.with_rows(cover.tests.iter().copied()).holders().contains(&0),
            "the cover misses an element"
        );
        self.report("reduce", cost, library, &format!("{}\t{}", cover.cost, cover.lower_bound));

        for (python, peer) in self.arguments.python.iter().cartesian_product(["submodlib", "ortools"]) {
            let (cost, printed) = self.once(python, &["-c".into(), include_str!("peers.py").into(), peer.into()])?;
            let (seconds, size) = printed.trim().split_once(' ').context("the peer printed no result")?;
            self.report(peer, cost, seconds.parse()?, &format!("{size}\t"));
        }
        Ok(())
    }

    fn once(&self, program: &Path, words: &[OsString]) -> Result<(Cost, String)> {
        let (command, output) =
            ([&[program.into()], words, &[self.folder.join("matrix.tsv").into()]].concat(), self.folder.join("out"));
        let (cost, messages) = measure::measure(&command, LIMIT, &output)?;
        ensure!(cost.exit_code == Some(0), "{} failed: {messages}", program.display());
        Ok((cost, fs::read_to_string(output)?))
    }

    fn command(&self, program: &Path, words: &[OsString]) -> Result<(Cost, String)> {
        let runs: Vec<_> = (0..self.arguments.repeat).map(|_| self.once(program, words)).try_collect()?;
        runs.into_iter().min_by(|a, b| a.0.wall.total_cmp(&b.0.wall)).context("nothing was run")
    }

    fn timed<T>(&self, job: impl Fn() -> T) -> (f64, T) {
        let timed = |_| {
            let (start, result) = (Instant::now(), job());
            (start.elapsed().as_secs_f64(), result)
        };
        (0..self.arguments.repeat).map(timed).min_by(|a, b| a.0.total_cmp(&b.0)).expect("the command was run as often")
    }

    fn report(&self, job: &str, cost: Cost, library: f64, cover: &str) {
        let [wall, cpu, library] = [cost.wall, cost.cpu, library].map(|seconds| seconds * 1e3);
        println!("{}\t{job}\t{wall:.1}\t{cpu:.1}\t{:.0}\t{library:.1}\t{cover}", self.name, cost.peak_megabytes);
    }
}
