//! A test is a process group, and one thread polls its pipes and its exit.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::Vigil;
use super::sentry::Groups;
#[cfg(target_os = "linux")]
pub(super) use super::strays;
use crate::End;

/// The first wait for an exit that no descriptor announces. Each further wait is twice as long.
const FIRST_NAP: Duration = Duration::from_micros(20);

/// Elsewhere the process group is all that can be ended.
#[cfg(not(target_os = "linux"))]
pub(super) mod strays {
    pub use self::spawn as spawn_spared;
    pub fn spawn(command: &mut super::Command) -> std::io::Result<super::Child> {
        command.spawn()
    }
    pub fn kill_tree(_: super::Pid) {}
    pub fn sweep_after(_: super::Pid) {}
}

pub(super) fn run(command: &mut Command, input: &[u8], vigil: &mut Vigil) -> io::Result<End> {
    let (mut child, groups) = match Groups::start(command) {
        Ok(started) => started,
        Err(error) => return Ok(End::CouldNotStart(error.to_string())),
    };
    let pid = Pid::from_child(&child);
    let overrun = watch(&mut child, input, vigil);
    if vigil.exit.is_none() {
        strays::kill_tree(pid);
        let _ = child.kill();
    }
    groups.end();
    let status = child.wait();
    strays::sweep_after(pid);
    Ok(overrun?.unwrap_or(end_of(status?)))
}

fn end_of(status: ExitStatus) -> End {
    let name = |signal| signal_hook::low_level::signal_name(signal).map_or(format!("signal {signal}"), str::to_owned);
    status.code().map_or_else(|| End::Crash(name(status.signal().unwrap_or_default())), End::Exit)
}

/// Feeds and drains the pipes until the process has exited or passed a limit. Does not reap it.
fn watch(child: &mut Child, mut input: &[u8], vigil: &mut Vigil) -> io::Result<Option<End>> {
    let pid = Pid::from_child(child);
    let streams = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut streams = streams.map(|stream| stream.map(File::from));
    let mut stdin = child.stdin.take().map(|stdin| File::from(OwnedFd::from(stdin)));
    stdin.iter().try_for_each(|stdin| rustix::io::ioctl_fionbio(stdin, true))?;
    let (mut bell, mut nap, mut buffer) = (exit_bell(pid), FIRST_NAP, [0; 1 << 16]);
    loop {
        let overrun = vigil.overrun()?;
        let is_open = streams.iter().any(Option::is_some);
        if overrun.is_some() || vigil.is_over(is_open) {
            return Ok(overrun);
        }
        let mut wait = vigil.longest_wait();
        if bell.is_none() && !is_open {
            (wait, nap) = (wait.min(nap), nap.saturating_mul(2));
        }
        let [out, err] = &streams;
        let wanted = [(out, PollFlags::IN), (err, PollFlags::IN), (&stdin, PollFlags::OUT), (&bell, PollFlags::IN)];
        let [out, err, can_write, has_rung] = ready(wanted, wait)?;
        for ((stream, collector), is_ready) in streams.iter_mut().zip(&mut vigil.streams).zip([out, err]) {
            match stream.as_mut().filter(|_| is_ready).map(|file| file.read(&mut buffer)).transpose()? {
                Some(0) => *stream = None,
                Some(count) => collector.push(&buffer[..count])?,
                None => {}
            }
        }
        if let Some(file) = stdin.as_mut().filter(|_| can_write) {
            input = match file.write(input) {
                Ok(count) => &input[count..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => input,
                // A target need not read its input.
                Err(_) => &[],
            };
            stdin.take_if(|_| input.is_empty());
        }
        let exited = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if vigil.exit.is_none() && (has_rung || bell.is_none() && waitid(WaitId::Pid(pid), exited)?.is_some()) {
            (vigil.exit, bell) = (Some(Instant::now()), None);
        }
    }
}

/// Which of the files that are still open become ready within `wait`.
fn ready<const N: usize>(wanted: [(&Option<File>, PollFlags); N], wait: Duration) -> io::Result<[bool; N]> {
    let mut polled: Vec<_> =
        wanted.iter().filter_map(|(file, flags)| Some(PollFd::new(file.as_ref()?, *flags))).collect();
    let wait = Timespec { tv_sec: wait.as_secs() as _, tv_nsec: wait.subsec_nanos() as _ };
    match poll(&mut polled, Some(&wait)) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut events = polled.iter().map(|polled| !polled.revents().is_empty());
    Ok(wanted.map(|(file, _)| file.is_some() && events.next() == Some(true)))
}

/// A file that becomes ready when the process exits.
#[cfg(target_os = "linux")]
fn exit_bell(pid: Pid) -> Option<File> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok().map(File::from)
}

#[cfg(not(target_os = "linux"))]
fn exit_bell(_: Pid) -> Option<File> {
    None
}
