//! Gives each task a process of its own, so that a plugin can harm neither the job nor the next test.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod fork;
pub(crate) mod protocol;
mod render;
mod worker;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use fewest_run::process::{self, Limits};
use fewest_run::{End, Execution, Output, STDERR};
use tempfile::TempDir;

use self::fork::Forker;
use self::protocol::{Answer, REPLY, Reply, Request, STATE, Task};
pub use self::worker::serve;
use crate::location::Location;
use crate::locked;

/// The exit code that stands for a plugin's refusal. The reason is on standard error.
const REFUSAL: i32 = 1;

/// How to start a worker: a program that hands its further arguments to [`serve`].
#[derive(Clone, Debug)]
pub struct Launcher {
    /// The program.
    pub program: PathBuf,
    /// The arguments that make it call [`serve`].
    pub arguments: Vec<String>,
    /// What one task may take.
    pub limits: Limits,
    /// Whether to fork from a worker where that is safe. Otherwise each task loads the plugin anew.
    pub may_fork: bool,
}

/// The workers of one library. There are as many as tasks have run at once.
pub(crate) struct Pool {
    launcher: Launcher,
    location: String,
    can_fork: AtomicBool,
    serial: AtomicU64,
    idle: Mutex<Vec<Desk>>,
}

struct Desk {
    forker: Option<Forker>,
    folder: TempDir,
}

/// Where a task runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// In a fork, if that is safe.
    Quick,
    /// In a process that shares neither addresses nor seeds with any other.
    Fresh,
}

impl Pool {
    pub fn new(launcher: &Launcher, location: &Location) -> io::Result<Pool> {
        Ok(Pool {
            launcher: launcher.clone(),
            location: serde_json::to_string(location)?,
            can_fork: launcher.may_fork.into(),
            serial: 0.into(),
            idle: Mutex::default(),
        })
    }

    fn command(&self, mode: &str) -> Command {
        let mut command = Command::new(&self.launcher.program);
        command.args(&self.launcher.arguments).args([mode, &self.location]);
        fewest_run::process::withhold_secrets(&mut command);
        command
    }

    /// Runs `task`. If it is answered, `collect` gets the answer and the worker's folder.
    pub fn ask<T>(
        &self,
        (task, state): (Task, Option<&[u8]>),
        start: Start,
        collect: impl FnOnce(Answer, &Path) -> io::Result<T>,
    ) -> io::Result<(Execution, Option<T>)> {
        let (idle, limits) = (locked(&self.idle).pop(), &self.launcher.limits);
        let fresh = || TempDir::with_prefix("fewest-").map(|folder| Desk { forker: None, folder });
        let mut desk = idle.map_or_else(fresh, Ok)?;
        if start == Start::Quick && desk.forker.is_none() && self.can_fork.load(Ordering::Relaxed) {
            desk.forker = Forker::start(self.command("many"), limits)?;
            self.can_fork.fetch_and(desk.forker.is_some(), Ordering::Relaxed);
        }
        let (serial, folder) = (self.serial.fetch_add(1, Ordering::Relaxed), desk.folder.path());
        state.map(|state| fs::write(folder.join(STATE), state)).transpose()?;
        let request = serde_json::to_string(&Request { serial, folder: folder.to_owned(), task })? + "\n";
        let mut execution = match desk.forker.as_mut().filter(|_| start == Start::Quick) {
            Some(forker) => forker.run(request.as_bytes(), limits)?,
            None => process::run(&mut self.command("once"), Some(request.as_bytes()), limits)?,
        };
        desk.forker.take_if(|forker| !forker.is_sound());
        let answer = settle(&mut execution, read_reply(folder).filter(|reply| reply.serial == serial))?;
        let collected = answer.map(|answer| collect(answer, folder)).transpose()?;
        locked(&self.idle).push(desk);
        Ok((execution, collected))
    }
}

fn read_reply(folder: &Path) -> Option<Reply> {
    serde_json::from_str(&BufReader::new(File::open(folder.join(REPLY)).ok()?).lines().next()?.ok()?).ok()
}

/// Gives the answer if all went well, and else makes the execution say what did not.
fn settle(execution: &mut Execution, reply: Option<Reply>) -> io::Result<Option<Answer>> {
    match (&execution.end, reply.map(|reply| reply.answer)) {
        (End::Exit(0), Some(Ok(answer))) => {
            execution.outputs.clear();
            return Ok(Some(answer));
        }
        (End::Exit(0), Some(Err(why))) => {
            execution.end = End::Exit(REFUSAL);
            execution.outputs = [(STDERR.to_owned(), Output::new(format!("the plugin {why}").into_bytes()))].into();
        }
        (End::Exit(worker::SYSTEM_FAILURE), _) => {
            return Err(io::Error::other(format!("a worker failed: {}", last_line(execution)?)));
        }
        (End::Exit(code), _) => execution.end = End::Crash(format!("a call of exit({code})")),
        _ => {}
    }
    Ok(None)
}

/// The last line on standard error.
pub(crate) fn last_line(execution: &Execution) -> io::Result<String> {
    let text = execution.outputs.get(STDERR).map(Output::bytes).transpose()?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&text).trim().lines().next_back().unwrap_or_default().to_owned())
}
