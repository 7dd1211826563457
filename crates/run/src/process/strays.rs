//! Finds and ends the processes that left their test's process group, as daemons and `setsid` do.
//!
//! While its parent lives, such a process is found by walking down from the test. After that the kernel hands it to our
//! main thread, with no word of whose it was. So it is ended once all the tests have ended that ran when it was first seen.

use std::collections::BTreeMap;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::{fs, io};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid};

/// The list of the main thread's children, once it adopts strays.
static ADOPTED: OnceLock<String> = OnceLock::new();

/// Held for reading from the start of a test until it is on the books, so that a sweep cannot take it for a stray.
static STARTING: RwLock<()> = RwLock::new(());

static BOOKS: Mutex<Books> =
    Mutex::new(Books { started: 0, spared: Vec::new(), running: BTreeMap::new(), strays: BTreeMap::new() });

/// Tests are numbered as they start.
struct Books {
    started: u64,
    /// Our children that are no tests, and are neither to be ended nor reaped.
    spared: Vec<Pid>,
    /// The number of each running test, by process.
    running: BTreeMap<i32, u64>,
    /// How many tests had started when each stray was first seen.
    strays: BTreeMap<i32, u64>,
}

fn books() -> MutexGuard<'static, Books> {
    BOOKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn adopt() {
    let (own, list) = (getpid(), format!("/proc/self/task/{}/children", std::process::id()));
    if fs::exists(&list).unwrap_or(false) && set_child_subreaper(Some(own)).is_ok() {
        let _ = ADOPTED.set(list.clone());
        // A shell that `exec`s us hands on its children, such as the `tee` that reads our output.
        books().strays.extend(pids_in(&list).into_iter().map(|pid| (pid.as_raw_pid(), u64::MAX)));
    }
}

pub(super) fn spawn(command: &mut Command) -> io::Result<Child> {
    let _starting = STARTING.read();
    let child = command.spawn()?;
    let mut books = books();
    let number = books.started;
    books.running.insert(Pid::from_child(&child).as_raw_pid(), number);
    books.started += 1;
    Ok(child)
}

/// Starts a child that no sweep touches.
pub(super) fn spawn_spared(command: &mut Command) -> io::Result<Child> {
    let _starting = STARTING.read();
    command.spawn().inspect(|child| books().spared.push(Pid::from_child(child)))
}

/// Ends `root`, which must be our child, and all below it. Each is stopped first, so that it cannot fork out of sight.
pub(super) fn kill_tree(root: Pid) {
    let mut tree = vec![root];
    let mut next = 0;
    while let Some(&pid) = tree.get(next) {
        let _ = kill_process(pid, Signal::STOP);
        let threads = fs::read_dir(format!("/proc/{}/task", pid.as_raw_pid())).into_iter().flatten().flatten();
        tree.extend(threads.flat_map(|thread| pids_in(thread.path().join("children"))));
        next += 1;
    }
    for &pid in tree.iter().rev() {
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// Takes a test that has been reaped off the books, and ends the strays that no running test can own.
pub(super) fn sweep_after(test: Pid) {
    books().running.remove(&test.as_raw_pid());
    let Some(list) = ADOPTED.get().filter(|list| !pids_in(list).is_empty()) else { return };
    let _no_starts = STARTING.write();
    let Books { started, spared, running, strays } = &mut *books();
    let oldest_running = running.values().copied().min().unwrap_or(*started);
    // The children of a stray come to us as it ends.
    let mut has_ended_some = true;
    while std::mem::take(&mut has_ended_some) {
        for pid in
            pids_in(list).into_iter().filter(|pid| !spared.contains(pid) && !running.contains_key(&pid.as_raw_pid()))
        {
            let is_due = *strays.entry(pid.as_raw_pid()).or_insert(*started) <= oldest_running;
            if is_due {
                kill_tree(pid);
            }
            // One that we may not signal must not be waited for.
            let is_dying = is_due && kill_process(pid, Signal::KILL).is_ok();
            if let Ok(Some(_)) = waitpid(Some(pid), if is_dying { WaitOptions::empty() } else { WaitOptions::NOHANG }) {
                strays.remove(&pid.as_raw_pid());
                has_ended_some = true;
            }
        }
    }
}

fn pids_in(list: impl AsRef<std::path::Path>) -> Vec<Pid> {
    let text = fs::read_to_string(list).unwrap_or_default();
    text.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}
