//! What one whole process costs.
//!
//! A child inherits its parent's peak memory, and the benchmark's own grows as it verifies. So each command is started
//! by a fresh copy of this program, which also takes the limit on CPU time and hands it on.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

/// The first argument of the copy that starts a command.
pub const LAUNCH: &str = "--launch";

/// The cost of one process.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    /// User and system seconds, on all threads.
    pub cpu: f64,
    /// Seconds on the clock.
    pub wall: f64,
    /// The most that was resident at once.
    pub peak_megabytes: f64,
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
}

/// Runs `command` for at most `limit` CPU seconds, with its standard output in the file `output`.
///
/// Returns its cost and its standard error.
pub fn measure(command: &[OsString], limit: u64, output: &Path) -> Result<(Cost, String)> {
    let launcher =
        Command::new(std::env::current_exe()?).arg(LAUNCH).arg(limit.to_string()).arg(output).args(command).output()?;
    let messages = String::from_utf8_lossy(&launcher.stderr).trim().to_owned();
    ensure!(launcher.status.success(), "{messages}");
    Ok((serde_json::from_slice(&launcher.stdout)?, messages))
}

/// The other side of [`measure`].
pub fn launch(arguments: &[OsString]) -> Result<()> {
    let [limit, output, program, arguments @ ..] = arguments else { anyhow::bail!("{LAUNCH} needs a command") };
    let limit = limit.to_string_lossy().parse()?;
    setrlimit(Resource::RLIMIT_CPU, limit, limit)?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(File::create(output)?);

    let start = Instant::now();
    let status = command.status().with_context(|| format!("cannot start {}", program.display()))?;
    let wall = start.elapsed().as_secs_f64();
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    let bytes_per_unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let peak_megabytes = usage.max_rss() as f64 * bytes_per_unit / 1e6;
    println!("{}", serde_json::to_string(&Cost { cpu, wall, peak_megabytes, exit_code: status.code() })?);
    Ok(())
}
