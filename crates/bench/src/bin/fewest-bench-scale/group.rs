//! Runs the cases of one job, each beside the job's usual case.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fewest_bench::measure::{Cost, measure};
use itertools::Itertools;

use crate::Arguments;
use crate::table::{HEADER, Row};

/// The file that holds a case's standard output.
pub const OUTPUT: &str = "output";

/// A folder that is removed before each run of a case.
const NEW: &str = "new";

/// A case is repeated up to so often until it has taken so many seconds, and its quickest run counts.
const REPEATS: usize = 5;
const ENOUGH_SECONDS: f64 = 0.15;

/// A way in which inputs grow: its name, its tiny size and its usual one.
pub type Direction = (&'static str, usize, usize);

pub struct Bench<'a> {
    pub arguments: &'a Arguments,
    scratch: &'a Path,
    rows: usize,
    missed: usize,
    notes: Vec<String>,
}

impl<'a> Bench<'a> {
    pub fn new(arguments: &'a Arguments, scratch: &'a Path) -> Bench<'a> {
        println!("{HEADER}");
        Bench { arguments, scratch, rows: 0, missed: 0, notes: Vec::new() }
    }

    /// Runs a job's cases in a folder of their own, unless `--only` leaves it out.
    pub fn job(&mut self, name: &str, unit: &str, cases: impl FnOnce(&mut Group) -> Result<()>) -> Result<()> {
        let Arguments { only, keep, seed, .. } = self.arguments;
        if !only.is_empty() && !only.iter().any(|part| name.contains(part)) {
            return Ok(());
        }
        let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).join("-");
        let folder = keep.as_deref().unwrap_or(self.scratch).join(words);
        remove(&folder)?;
        fs::create_dir_all(&folder)?;
        std::env::set_current_dir(&folder)?;
        let log = File::create("commands.txt")?;
        let mut group = Group {
            seed: *seed,
            bench: self,
            name: name.to_owned(),
            unit,
            start: 0.0,
            has_deadline: true,
            usual: None,
            format: None,
            log,
        };
        if let Err(error) = cases(&mut group) {
            eprintln!("{name}: {error:#}");
            self.missed += 1;
        }
        if keep.is_none() { remove(&folder) } else { Ok(()) }
    }

    pub fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    /// Whether every row has met its goals.
    pub fn finish(self) -> bool {
        println!("\n{} of {} rows miss a goal. {}", self.missed, self.rows, self.notes.join(" "));
        self.missed == 0
    }
}

/// The cases of a job. Those called `tiny` and `usual` come first.
pub struct Group<'g, 'a> {
    pub seed: u64,
    pub bench: &'g mut Bench<'a>,
    name: String,
    unit: &'g str,
    start: f64,
    /// Whether its tiny cases must answer in time.
    has_deadline: bool,
    usual: Option<Row>,
    /// The file whose size counts for the case at hand.
    format: Option<String>,
    log: File,
}

impl Group<'_, '_> {
    /// Goes on with another job on the same files.
    pub fn begin(&mut self, name: &str) {
        (self.name, self.usual) = (name.to_owned(), None);
    }

    /// For a job that cannot be done without slow programs. Its tiny case is shown, and the reason below the table.
    pub fn waive_deadline(&mut self, reason: &str) {
        self.has_deadline = false;
        self.bench.note(&format!("The tiny case of `{}` has no goal, as {reason}.", self.name));
    }

    /// The tiny case, the usual one, and ten times that in each direction.
    pub fn sizes<const N: usize>(&self, directions: [Direction; N]) -> Vec<(String, [usize; N])> {
        let grown = (0..N).map(|at| (format!("10x {}", directions[at].0), self.grown(directions, at)));
        let first = [("tiny".to_owned(), directions.map(|own| own.1)), ("usual".to_owned(), self.usual(directions))];
        first.into_iter().chain(grown.filter(|_| !self.bench.arguments.smoke)).collect()
    }

    pub fn usual<const N: usize>(&self, directions: [Direction; N]) -> [usize; N] {
        directions.map(|(_, tiny, usual)| if self.bench.arguments.smoke { tiny } else { usual })
    }

    /// Ten times the usual size in one direction.
    pub fn grown<const N: usize>(&self, directions: [Direction; N], at: usize) -> [usize; N] {
        let mut sizes = self.usual(directions);
        sizes[at] *= if self.bench.arguments.smoke { 1 } else { 10 };
        sizes
    }

    /// `fewest` with arguments that spaces separate.
    pub fn command(&self, words: &str) -> Vec<OsString> {
        [self.bench.arguments.fewest.clone().into()].into_iter().chain(words.split_whitespace().map_into()).collect()
    }

    /// Runs `fewest` to make an input, and gives the number of lines that it prints.
    pub fn prepare(&mut self, words: &str) -> Result<usize> {
        ensure!(self.run(&self.command(words), 600)?.exit_code.is_some(), "{words} was stopped");
        lines(OUTPUT)
    }

    /// Measures `fewest` on a job of a known size.
    pub fn case(&mut self, case: &str, words: &str, units: usize) -> Result<()> {
        self.counted(case, words, || Ok(units))
    }

    /// Names the file that the usual case reads or writes.
    pub fn usual_format(&mut self, file: &str) -> Result<()> {
        self.usual.as_mut().context("no usual case")?.bytes = Some(unpacked_size(Path::new(file))?);
        Ok(())
    }

    /// Measures the usual job on a file or folder of another format, which may take many more bytes.
    pub fn in_format(&mut self, case: &str, words: &str, units: usize, file: &str) -> Result<()> {
        self.format = Some(file.to_owned());
        self.case(case, words, units)
    }

    /// Measures `fewest`, and then counts the units from what it wrote.
    pub fn counted(&mut self, case: &str, words: &str, units: impl FnOnce() -> Result<usize>) -> Result<()> {
        let command = self.command(words);
        self.custom(case, |group| group.measure(&command), units)
    }

    /// Measures a program that prints the CPU seconds of its call to a library, its units, and the MB of its arguments.
    pub fn call(&mut self, case: &str, command: &[OsString]) -> Result<()> {
        let printed = || -> Result<[f64; 3]> {
            let figures: Vec<f64> = fs::read_to_string(OUTPUT)?.split_whitespace().map(str::parse).try_collect()?;
            figures.into_iter().collect_array().context("the call printed no figures")
        };
        let once = |group: &mut Group| {
            let cost = group.measure(command)?;
            let [cpu, _, arguments] = if cost.exit_code.is_some() { printed()? } else { return Ok(cost) };
            Ok(Cost { cpu, peak_megabytes: cost.peak_megabytes - arguments, ..cost })
        };
        let start = std::mem::take(&mut self.start);
        self.custom(case, once, || Ok(printed()?[1] as usize))?;
        self.start = self.start.max(start);
        Ok(())
    }

    pub fn custom(
        &mut self,
        case: &str,
        mut once: impl FnMut(&mut Group) -> Result<Cost>,
        units: impl FnOnce() -> Result<usize>,
    ) -> Result<()> {
        let (is_smoke, mut costs) = (self.bench.arguments.smoke, Vec::<Cost>::new());
        writeln!(self.log, "# {case}")?;
        while costs.len() < if is_smoke { 1 } else { REPEATS }
            && costs.iter().map(|own| own.cpu).sum::<f64>() < ENOUGH_SECONDS
        {
            remove(Path::new(NEW))?;
            costs.push(once(self).with_context(|| case.to_owned())?);
        }
        let cost = costs.into_iter().min_by(|one, other| one.cpu.total_cmp(&other.cpu)).context("nothing ran")?;
        let bytes = self.format.take().map(|file| unpacked_size(Path::new(&file))).transpose()?;
        let row = Row { cost, start: self.start, bytes, units: cost.exit_code.map(|_| units()).transpose()? };
        match case {
            "tiny" => self.start = cost.cpu.min(self.process_start()?),
            "usual" => self.usual = Some(row),
            _ => {}
        }
        let sibling = self.usual.as_ref().filter(|_| !case.starts_with("tiny"));
        let misses = if is_smoke || case == "tiny" && !self.has_deadline { Vec::new() } else { row.misses(sibling) };
        (self.bench.rows, self.bench.missed) =
            (self.bench.rows + 1, self.bench.missed + usize::from(!misses.is_empty()));
        println!("| {} | {case} | {} | {} |", self.name, row.cells(self.unit, sibling), misses.join(", "));
        Ok(())
    }

    /// The CPU seconds of `fewest` when it has nothing to do.
    fn process_start(&self) -> Result<f64> {
        let once = |_| Ok(measure(&self.command("--version"), 1, Path::new("version"))?.0.cpu);
        (0..if self.bench.arguments.smoke { 1 } else { REPEATS }).map(once).fold_ok(f64::MAX, f64::min)
    }

    /// One run within the limit. Findings are no error.
    pub fn measure(&mut self, command: &[OsString]) -> Result<Cost> {
        self.run(command, self.bench.arguments.limit)
    }

    fn run(&mut self, command: &[OsString], limit: u64) -> Result<Cost> {
        let line = command.iter().map(|word| word.display()).join(" ");
        writeln!(self.log, "{line}")?;
        let (cost, messages) = measure(command, limit, Path::new(OUTPUT))?;
        // The kernel counts towards the limit in ticks, which on a busy machine run ahead of the measured time.
        let was_stopped = cost.exit_code.is_none() && cost.cpu > 0.5 * limit as f64;
        ensure!(
            was_stopped || matches!(cost.exit_code, Some(0 | 1)) && !messages.contains("Traceback"),
            "{line}: {messages}"
        );
        Ok(cost)
    }
}

fn unpacked_size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| unpacked_size(&entry?.path())).sum()
    } else if path.extension().is_some_and(|ending| ending == "xlsx") {
        let mut parts = zip::ZipArchive::new(File::open(path)?)?;
        (0..parts.len()).map(|at| Ok(parts.by_index_raw(at)?.size())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}

pub fn lines(path: &str) -> Result<usize> {
    Ok(fs::read(path)?.iter().filter(|&&byte| byte == b'\n').count())
}

/// Writes an input under a name that no other case of the job has, and gives that.
pub fn write(case: &str, ending: &str, content: impl AsRef<[u8]>) -> Result<String> {
    let name = file_name(case, ending);
    fs::write(&name, content)?;
    Ok(name)
}

pub fn file_name(case: &str, ending: &str) -> String {
    format!("{}.{ending}", case.replace(|letter: char| !letter.is_alphanumeric(), "_"))
}

pub fn remove(folder: &Path) -> Result<()> {
    if folder.exists() { Ok(fs::remove_dir_all(folder)?) } else { Ok(()) }
}
