//! A worker that loads a library once, and forks for each task.
//!
//! Its standard input is a socket. It sends one byte when it is ready. The fork for a task is made while the one
//! before it runs, and takes a line from the socket itself. It sends its number and its wait status just before it
//! ends, so a task waits neither for a process's start nor for its end. The worker sends the same once it has ended,
//! which is how a crash is told.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use fewest_run::process::Limits;
use fewest_run::{End, Execution, Output, STDERR};

use super::worker::answer;
use crate::host::{self, Fallible, Library};
use crate::location::Location;

/// How long a limit or a request to stop may go unseen.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// How much of the end of what a plugin printed is kept.
const LAST_WORDS: u64 = 4096;

/// Ends the process without the library's destructors, which belong to the worker.
pub fn leave(code: i32) -> ! {
    unsafe { libc::_exit(code) }
}

pub fn serve(location: &Location) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let nothing = File::open("/dev/null")?;
    unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };
    let library = host::load(location);
    // A fork has only the thread that made it, and locks that the others held stay shut.
    if fs::read_dir("/proc/self/task")?.count() > 1 {
        return Ok(());
    }
    (&socket).write_all(&[0])?;
    let mut next = fork(0, &socket, &library)?;
    for number in 0.. {
        let (child, mut bell) = next;
        if bell.read_exact(&mut [0]).is_err() {
            return reap(child).map(drop);
        }
        drop(bell);
        next = fork(number + 1, &socket, &library)?;
        end_all_if_orphaned(child, &socket);
        tell(&socket, number, reap(child)?)?;
    }
    Ok(())
}

/// Gives the new process, and a pipe with a byte in it once that has a task.
fn fork(number: i64, socket: &UnixStream, library: &Fallible<Box<dyn Library>>) -> io::Result<(i32, PipeReader)> {
    let (bell, mut ringer) = io::pipe()?;
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            let mut request = Vec::new();
            if matches!(BufReader::new(socket).read_until(b'\n', &mut request), Ok(1..)) && ringer.write(&[0]).is_ok() {
                let _ = tell(socket, number, answer(library, &request) << 8);
            }
            leave(0)
        }
        child => Ok((child, bell)),
    }
}

fn tell(mut socket: &UnixStream, number: i64, status: i32) -> io::Result<()> {
    socket.write_all(bytemuck::bytes_of(&[number, status.into()]))
}

fn reap(child: i32) -> io::Result<i32> {
    let mut status = 0;
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(status)
}

/// Waits for the fork to end. If the job is killed first, nothing else would end a plugin that hangs.
fn end_all_if_orphaned(child: i32, socket: &UnixStream) {
    let bell @ 0.. = (unsafe { libc::syscall(libc::SYS_pidfd_open, child, 0) }) as i32 else { return };
    let mut watched =
        [(bell, libc::POLLIN), (socket.as_raw_fd(), 0)].map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
    unsafe {
        libc::poll(watched.as_mut_ptr(), 2, -1);
        libc::close(bell);
        if watched[1].revents & libc::POLLHUP != 0 {
            libc::kill(-libc::getpid(), libc::SIGKILL);
        }
    }
}

/// The job's end of a worker.
pub struct Forker {
    child: Child,
    socket: UnixStream,
    /// What the worker and its forks print.
    log: File,
    /// How many tasks it has had.
    tasks: i64,
    is_sound: bool,
}

impl Forker {
    /// Gives none if the library cannot be forked, whatever the reason.
    pub fn start(mut command: Command, limits: &Limits) -> io::Result<Option<Forker>> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(LONGEST_WAIT))?;
        let log = tempfile::Builder::new().append(true).tempfile()?.into_file();
        command.stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
        let mut forker = Forker { child: command.spawn()?, socket, log, tasks: 0, is_sound: false };
        drop(command);
        forker.is_sound = forker.receive(&mut [0], limits)?.is_none();
        Ok(forker.is_sound.then_some(forker))
    }

    /// Whether it can take another task.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    pub fn run(&mut self, request: &[u8], limits: &Limits) -> io::Result<Execution> {
        if self.log.metadata()?.len() > 0 {
            self.log.set_len(0)?;
        }
        let (start, mut news, mut overrun) = (Instant::now(), [-1_i64; 2], None);
        // If the worker is gone, reading says so.
        let _ = self.socket.write_all(request);
        self.is_sound = false;
        while overrun.is_none() && news[0] != self.tasks {
            overrun = self.receive(bytemuck::bytes_of_mut(&mut news), limits)?;
        }
        (self.tasks, self.is_sound) = (self.tasks + 1, overrun.is_none());
        let end = overrun.unwrap_or_else(|| end_of(ExitStatus::from_raw(news[1] as i32)));
        let mut execution = Execution { duration: start.elapsed(), ..Execution::ended(end) };
        if let size @ 1.. = self.log.metadata()?.len() {
            let mut words = vec![0; size.min(LAST_WORDS) as usize];
            let count = self.log.read_at(&mut words, size.saturating_sub(LAST_WORDS))?;
            execution.outputs.insert(STDERR.to_owned(), Output::new(&words[..count]));
        }
        Ok(execution)
    }

    /// Fills `message`, or gives what came in between.
    fn receive(&mut self, mut message: &mut [u8], limits: &Limits) -> io::Result<Option<End>> {
        let start = Instant::now();
        while !message.is_empty() {
            if limits.stop.load(Ordering::Relaxed) {
                return Err(io::Error::new(ErrorKind::Interrupted, "interrupted"));
            }
            match self.socket.read(message) {
                Ok(count @ 1..) => message = &mut message[count..],
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    if self.log.metadata()?.len() > limits.output {
                        return Ok(Some(End::Flood));
                    }
                    if start.elapsed() >= limits.time {
                        return Ok(Some(End::Timeout));
                    }
                }
                _ => return Ok(Some(End::Crash("the end of its worker".to_owned()))),
            }
        }
        Ok(None)
    }
}

impl Drop for Forker {
    fn drop(&mut self) {
        // A worker that is given the time leaves no fork behind for others to reap.
        if self.is_sound && self.socket.shutdown(Shutdown::Write).is_ok() {
            let _ = io::copy(&mut self.socket, &mut io::sink());
        }
        // The worker has not been waited for, so its group's number is still ours.
        unsafe { libc::kill(-(self.child.id() as i32), libc::SIGKILL) };
        let _ = self.child.wait();
    }
}

fn end_of(status: ExitStatus) -> End {
    let Some(signal) = status.signal() else { return End::Exit(status.code().unwrap_or(-1)) };
    End::Crash(signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned))
}
