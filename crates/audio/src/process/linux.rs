//! A worker that loads a library once, and forks for each task.
//!
//! Its standard input is a socket. It sends one byte when it is ready, and a wait status for each line that it gets.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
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
use crate::host;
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
    let (mut requests, mut request) = (BufReader::new(&socket), Vec::with_capacity(1 << 20));
    while requests.read_until(b'\n', &mut request)? > 0 {
        let (child, mut status) = (unsafe { libc::fork() }, 0);
        if child == 0 {
            unsafe { libc::close(socket.as_raw_fd()) };
            leave(answer(&library, &request));
        }
        if child > 0 {
            end_all_if_orphaned(child, &socket);
        }
        while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        (&socket).write_all(&status.to_ne_bytes())?;
        request.clear();
    }
    Ok(())
}

/// Waits for the fork to end. If the job is killed first, nothing else would end a plugin that hangs.
fn end_all_if_orphaned(child: i32, socket: &UnixStream) {
    let bell @ 0.. = (unsafe { libc::syscall(libc::SYS_pidfd_open, child, 0) }) as i32 else { return };
    let mut watched = [bell, socket.as_raw_fd()].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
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
    is_sound: bool,
}

impl Forker {
    /// Gives none if the library cannot be forked, whatever the reason.
    pub fn start(mut command: Command, limits: &Limits) -> io::Result<Option<Forker>> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(LONGEST_WAIT))?;
        let log = tempfile::Builder::new().append(true).tempfile()?.into_file();
        command.stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
        let mut forker = Forker { child: command.spawn()?, socket, log, is_sound: true };
        drop(command);
        Ok(forker.receive(&mut [0], limits)?.is_none().then_some(forker))
    }

    /// Whether it can take another task.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    pub fn run(&mut self, request: &[u8], limits: &Limits) -> io::Result<Execution> {
        if self.log.metadata()?.len() > 0 {
            self.log.set_len(0)?;
        }
        let (start, mut status) = (Instant::now(), [0; 4]);
        // If the worker is gone, reading says so.
        let _ = self.socket.write_all(request);
        let overrun = self.receive(&mut status, limits)?;
        self.is_sound = overrun.is_none();
        let end = overrun.unwrap_or_else(|| end_of(ExitStatus::from_raw(i32::from_ne_bytes(status))));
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
        // The worker has not been waited for, so its group's number is still ours.
        unsafe { libc::kill(-(self.child.id() as i32), libc::SIGKILL) };
        let _ = self.child.wait();
    }
}

fn end_of(status: ExitStatus) -> End {
    let Some(signal) = status.signal() else { return End::Exit(status.code().unwrap_or(-1)) };
    End::Crash(signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned))
}
