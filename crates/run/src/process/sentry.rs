//! Ends the running tests if we are killed, when no code of ours can.
//!
//! A second process waits for the end of a pipe that only we hold, and then kills the process groups that a file lists.
//! A death signal for each test would reach only its first process, and would need a `fork`, which slows every start.
//!
//! We may be killed just after a test has started, so its group must be on the list before that. A group therefore
//! exists ahead of its tests and serves one after another: its leader is a child that has exited and is not reaped.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};

use super::platform::strays;

/// The file is its standard output. Only the first line counts, so a shorter list needs no truncation.
const SCRIPT: &str = r#"read -r end; read -r groups <&1; kill -s KILL -- $groups"#;

static LIST: Mutex<List> = Mutex::new(List { file: None, groups: Vec::new(), idle: Vec::new() });

struct List {
    /// Where the sentry reads the groups, while there is one.
    file: Option<File>,
    groups: Vec<Pid>,
    /// Those of the groups that no test is in.
    idle: Vec<Pid>,
}

fn list() -> MutexGuard<'static, List> {
    LIST.lock().unwrap_or_else(PoisonError::into_inner)
}

impl List {
    fn note(&mut self, group: Pid, is_listed: bool) {
        self.groups.retain(|own| *own != group);
        self.groups.extend(is_listed.then_some(group));
        if let Some(file) = &self.file {
            let line: String = self.groups.iter().map(|group| format!("-{} ", group.as_raw_pid())).collect();
            // On a full disk the tests go on unguarded.
            let _ = file.write_all_at((line + "\n").as_bytes(), 0);
        }
    }

    fn idle_group(&mut self) -> Option<Pid> {
        self.file.as_ref()?;
        self.idle.pop().or_else(|| {
            let leader = strays::spawn_spared(shell(":").stdin(Stdio::null()).stdout(Stdio::null())).ok()?;
            self.note(Pid::from_child(&leader), true);
            Some(Pid::from_child(&leader))
        })
    }
}

/// In a group of its own, a shell outlives a signal to all of ours.
fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).env_clear().current_dir("/").process_group(0).stderr(Stdio::null());
    shell
}

/// The waiting process. It leaves when this is dropped.
#[derive(Debug)]
pub(super) struct Sentry(Child);

impl Sentry {
    pub fn post() -> io::Result<Sentry> {
        let file = tempfile::tempfile()?;
        let sentry = Sentry(strays::spawn_spared(shell(SCRIPT).stdin(Stdio::piped()).stdout(file.try_clone()?))?);
        list().file = Some(file);
        Ok(sentry)
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        list().file = None;
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The process groups that a test may be in: the one it was started in, and one that it may found.
pub(super) struct Groups {
    given: Option<Pid>,
    own: Pid,
}

impl Groups {
    /// Starts a test in a group that the sentry knows, or in a new one if there is no sentry.
    pub fn start(command: &mut Command) -> io::Result<(Child, Groups)> {
        let given = list().idle_group();
        let child =
            strays::spawn(command.process_group(Pid::as_raw(given))).inspect_err(|_| list().idle.extend(given))?;
        let own = Pid::from_child(&child);
        list().note(own, true);
        Ok((child, Groups { given, own }))
    }

    /// Kills all in the groups. The test must not have been reaped, or its number could have gone to another.
    pub fn end(self) {
        for group in self.given.into_iter().chain([self.own]) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let mut list = list();
        list.note(self.own, false);
        list.idle.extend(self.given);
    }
}
