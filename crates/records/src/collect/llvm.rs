//! LLVM's two tools that turn profiles into lcov.

use std::cell::LazyCell;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use super::stand_in::Test;
use super::{CollectError, output_of};

const HOW: &str =
    "install rustc's own with `rustup component add llvm-tools`, or name newer ones in LLVM_PROFDATA and LLVM_COV";

const COV: &str = "llvm-cov";

pub(super) struct Llvm {
    profdata: PathBuf,
    cov: PathBuf,
}

impl Llvm {
    /// Takes each tool from its variable, from beside the toolchain's libraries, or the newest on the search path.
    pub fn find(libraries: &Path) -> Result<Llvm, CollectError> {
        let newest = LazyCell::new(newest_cov);
        let find = |tool: &str, variable: &str| {
            let own = libraries.with_file_name("bin").join(tool).with_extension(env::consts::EXE_EXTENSION);
            let beside = |cov: &PathBuf| Some(cov.with_file_name(cov.file_name()?.to_str()?.replace(COV, tool)));
            let installed = || newest.iter().filter_map(beside).find(|path| path.is_file());
            let found = env::var_os(variable).map(PathBuf::from).or(own.is_file().then_some(own)).or_else(installed);
            found.ok_or_else(|| CollectError::Unfinished(format!("{tool} is missing; {HOW}")))
        };
        Ok(Llvm { profdata: find("llvm-profdata", "LLVM_PROFDATA")?, cov: find(COV, "LLVM_COV")? })
    }

    /// What a test ran below `root` and outside `target`, as lcov records. `None` if it left no profile.
    pub fn lcov(&self, test: &Test, root: &Path, target: &Path) -> Result<Option<String>, CollectError> {
        let files: Vec<PathBuf> = test.folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
        let is_profile = |path: &&PathBuf| {
            path.extension().is_some_and(|own| own == "profraw") && path.metadata().is_ok_and(|own| own.len() > 0)
        };
        let profiles = files.iter().filter(is_profile).collect_vec();
        if profiles.is_empty() {
            return Ok(None);
        }
        let failed = |why: String| {
            CollectError::Unfinished(format!("cannot read the profile of `{}`: {why}\nhelp: {HOW}", test.name))
        };
        let merged = test.folder.join("merged.profdata");
        output_of(Command::new(&self.profdata).args(["merge", "-sparse", "-j=1", "-o"]).arg(&merged).args(&profiles))
            .map_err(failed)?;
        let mut export = Command::new(&self.cov);
        export.args(["export", "-format=lcov", "-j=1", "-instr-profile"]).arg(&merged);
        // A second profile means that the test started a program.
        for binary in test.binaries.iter().take(if profiles.len() > 1 { usize::MAX } else { 1 }) {
            export.arg("-object").arg(binary);
        }
        let all = output_of(&mut export).map_err(failed)?;
        std::fs::remove_dir_all(&test.folder)?;
        Ok(Some(all.split("end_of_record").filter_map(|record| what_ran(record, root, target)).collect()))
    }
}

/// A record with a relative path, and without the lines that were not run, which are most of it.
fn what_ran(record: &str, root: &Path, target: &Path) -> Option<String> {
    let lines = || record.lines();
    let path = Path::new(lines().find_map(|line| line.strip_prefix("SF:"))?);
    let path = path.strip_prefix(root).ok().filter(|_| !path.starts_with(target))?;
    let is_run = |line: &&str| line.starts_with("DA:") && !line.ends_with(",0");
    lines().find(is_run)?;
    // The instances of a generic function start on one line, and count as one function under that line's number.
    let is_called: foldhash::HashSet<&str> = lines()
        .filter_map(|line| line.strip_prefix("FNDA:")?.split_once(','))
        .filter(|(count, _)| *count != "0")
        .map(|(_, name)| name)
        .collect();
    let functions = lines()
        .filter_map(|line| line.strip_prefix("FN:")?.split_once(','))
        .filter(|(_, name)| is_called.contains(name));
    let starts = functions.filter_map(|(line, _)| line.parse::<u32>().ok()).sorted().dedup();
    let functions = starts.map(|line| format!("FN:{line},line{line}\nFNDA:1,line{line}\n")).join("");
    Some(format!("SF:{}\n{functions}{}\nend_of_record\n", path.display(), lines().filter(is_run).join("\n")))
}

/// Each llvm-cov on the search path, from the newest on.
///
/// Distributions install several versions side by side, as `llvm-cov-19`, and the plain name is often an old one.
fn newest_cov() -> Vec<PathBuf> {
    let folders = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect_vec();
    let folders = folders.iter().filter_map(|folder| folder.canonicalize().ok()).unique();
    // It is slow to start, so only one without a version in its name is asked.
    let version = |path: &Path| match path.file_stem()?.to_str()?.strip_prefix(COV)? {
        "" => {
            let said = output_of(Command::new(path).arg("--version")).ok()?;
            said.split_once("version ")?.1.split('.').next()?.parse::<u32>().ok()
        }
        rest => rest.strip_prefix('-')?.parse().ok(),
    };
    let files = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten().map(|entry| entry.path());
    files.filter_map(|path| Some((version(&path)?, path))).sorted().rev().map(|(_, path)| path).collect()
}
