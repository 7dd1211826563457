//! Ends the running tests if we are killed, when no code of ours can.
//!
//! A second process waits for the end of a pipe that only we hold, and then kills the process groups that a file lists.
//! A death signal for each test would reach only its first process, and would need a `fork`, which slows every start.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

/// The file is its standard output. Only the first line counts, so a shorter list needs no truncation.
const SCRIPT: &str = r#"read -r end; read -r groups <&1; kill -s KILL -- $groups"#;

/// The process groups of the running tests, and the file that lists them while there is a guard.
static LIST: Mutex<(Vec<Pid>, Option<File>)> = Mutex::new((Vec::new(), None));

fn list() -> MutexGuard<'static, (Vec<Pid>, Option<File>)> {
    LIST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The waiting process. It leaves when this is dropped.
#[derive(Debug)]
pub(super) struct Sentry(Child);

impl Sentry {
    pub fn post() -> io::Result<Sentry> {
        let file = tempfile::tempfile()?;
        let mut shell = Command::new("/bin/sh");
        // In a group of its own, it outlives a signal to all of ours.
        shell.args(["-c", SCRIPT]).env_clear().current_dir("/").process_group(0);
        let sentry = Sentry(shell.stdin(Stdio::piped()).stdout(file.try_clone()?).stderr(Stdio::null()).spawn()?);
        list().1 = Some(file);
        Ok(sentry)
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        list().1 = None;
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Puts a group on the list or takes it off. That must come before its leader is reaped and its number is free again.
pub(super) fn note(group: Pid, is_running: bool) {
    let (groups, file) = &mut *list();
    groups.retain(|own| *own != group);
    groups.extend(is_running.then_some(group));
    if let Some(file) = file {
        let line: String = groups.iter().map(|group| format!("-{} ", group.as_raw_pid())).collect();
        // On a full disk the tests go on unguarded.
        let _ = file.write_all_at((line + "\n").as_bytes(), 0);
    }
}
