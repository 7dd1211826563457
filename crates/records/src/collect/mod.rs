//! Records per-test coverage of a Cargo project under nextest.
//!
//! The calling program stands in twice, through [`stand_in`]: for rustc, to instrument just the workspace's own crates,
//! and as nextest's runner, to give each test a folder for its profiles. LLVM's tools then turn each folder into lcov.

mod llvm;
mod stand_in;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use llvm::Llvm;
use serde_json::Value;
pub use stand_in::stand_in;

use crate::change::git;
use crate::coverage::lcov::COMMIT_COMMENT;

/// nextest's exit code when all was run but some tests failed.
const TESTS_FAILED: i32 = 100;

/// Why nothing was collected.
#[derive(Debug, thiserror::Error)]
pub enum CollectError {
    /// The current folder is in no Cargo project.
    #[error("{0}")]
    NoProject(String),
    /// A program is missing or has failed, or a file cannot be written.
    #[error("{0}")]
    Unfinished(String),
}

impl From<std::io::Error> for CollectError {
    fn from(error: std::io::Error) -> CollectError {
        CollectError::Unfinished(format!("cannot keep the tests' profiles: {error}"))
    }
}

/// What a run has recorded.
#[derive(Debug)]
pub struct Collected {
    /// The lines and functions of the workspace that each test ran, with its name in `TN:`.
    pub lcov: String,
    /// nextest's report.
    pub junit: Vec<u8>,
    /// How many tests were run.
    pub tests: usize,
    /// The tests that left no profile, as one that is killed does not.
    pub without_profile: Vec<String>,
    /// Whether any test failed.
    pub has_failures: bool,
    /// Whether the files differ from git's last commit, so that later diffs may not fit the coverage.
    pub has_uncommitted_changes: bool,
}

/// A Cargo project, and the programs that measure it.
pub struct Project {
    root: PathBuf,
    /// Cargo's folder for what it builds.
    pub target: PathBuf,
    host: String,
    llvm: Llvm,
}

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The standard output of a command that must succeed.
fn output_of(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let ran = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot start {name}: {error}"))?;
    if !ran.status.success() {
        return Err(format!(
            "{name} failed: {}",
            String::from_utf8_lossy(&ran.stderr).trim().trim_start_matches("error: ")
        ));
    }
    Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
}

impl Project {
    /// The project around the current folder. Fails at once if nextest or LLVM's tools are missing.
    pub fn find() -> Result<Project, CollectError> {
        let metadata = output_of(cargo().args(["metadata", "--no-deps", "--format-version", "1"]))
            .map_err(CollectError::NoProject)?;
        let metadata: Value = serde_json::from_str(&metadata).unwrap_or_default();
        let path = |key: &str| {
            metadata[key]
                .as_str()
                .map(PathBuf::from)
                .ok_or_else(|| CollectError::Unfinished(format!("cargo names no {key}")))
        };
        output_of(cargo().args(["nextest", "--version"])).map_err(|_| {
            CollectError::Unfinished(
                "nextest is missing; install it with `cargo install cargo-nextest --locked`".to_owned(),
            )
        })?;
        let rustc = |wish: &str| {
            let said = output_of(
                Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into())).args(["--print", wish]),
            );
            said.map(|said| said.trim().to_owned()).map_err(CollectError::Unfinished)
        };
        let llvm = Llvm::find(Path::new(&rustc("target-libdir")?))?;
        Ok(Project {
            root: path("workspace_root")?,
            target: path("target_directory")?,
            host: rustc("host-tuple")?,
            llvm,
        })
    }

    /// Builds and runs the tests, with nextest's progress on standard error.
    ///
    /// `program` must call [`stand_in`] when it starts. `arguments` go to `cargo nextest run`.
    pub fn collect(&self, program: &Path, arguments: &[OsString], threads: usize) -> Result<Collected, CollectError> {
        let build = self.target.join("fewest-build");
        fs::create_dir_all(&build)?;
        let scratch = tempfile::Builder::new().prefix("profiles-").tempdir_in(&build)?;
        let (junit, config) = (scratch.path().join("junit.xml"), scratch.path().join("nextest.toml"));
        let quoted = |path: &Path| Value::from(path.to_string_lossy());
        fs::write(&config, format!("[profile.tool-fewest.junit]\npath = {}\n", quoted(&junit)))?;
        let is_clean =
            git::line(&["status", "--porcelain", "--untracked-files=no"]).ok().map(|changes| changes.is_empty());
        let commit = git::commit("HEAD").ok();

        let mut nextest = cargo();
        nextest.args(["nextest", "run", "--no-fail-fast", "--profile", "tool-fewest", "--tool-config-file"]);
        nextest.arg(format!("fewest:{}", config.display())).arg("--target-dir").arg(&build).arg("--config");
        nextest.arg(format!(
            "target.{}.runner = [{}, \"{}\"]",
            Value::from(&*self.host),
            quoted(program),
            stand_in::AS_RUNNER
        ));
        nextest.args(arguments).env("RUSTC_WORKSPACE_WRAPPER", program).env(stand_in::FOLDER, scratch.path());
        // Build scripts and macros are instrumented too, and would litter the project.
        nextest.env("LLVM_PROFILE_FILE", scratch.path().join("build-%m.profraw")).stdout(std::io::stderr());
        let status =
            nextest.status().map_err(|error| CollectError::Unfinished(format!("cannot start cargo: {error}")))?;
        if !status.success() && status.code() != Some(TESTS_FAILED) {
            return Err(CollectError::Unfinished(format!("nextest could not run the tests ({status})")));
        }

        let tests = stand_in::recorded(scratch.path())?;
        let next = AtomicUsize::new(0);
        let export = || -> Result<Vec<_>, CollectError> {
            let own = std::iter::from_fn(|| tests.get(next.fetch_add(1, Ordering::Relaxed)));
            own.map(|test| Ok((&test.name, self.llvm.lcov(test, &self.root, &self.target)?))).collect()
        };
        let parts: Vec<_> = std::thread::scope(|scope| {
            let workers = (0..threads.clamp(1, tests.len().max(1))).map(|_| scope.spawn(export)).collect_vec();
            workers.into_iter().map(|worker| worker.join().expect("exporting does not panic")).try_collect()
        })?;

        let mut lcov: String = commit.iter().map(|commit| format!("{COMMIT_COMMENT}{commit}\n")).collect();
        let mut without_profile = Vec::new();
        for (name, records) in parts.into_iter().flatten().sorted() {
            without_profile.extend(records.is_none().then(|| name.clone()));
            lcov.extend(["TN:", name, "\n", &records.unwrap_or_default()]);
        }
        Ok(Collected {
            lcov,
            junit: fs::read(&junit)?,
            tests: tests.len(),
            without_profile,
            has_failures: !status.success(),
            has_uncommitted_changes: is_clean == Some(false),
        })
    }
}
