//! Where pipes cannot be polled, as on Windows, each has a thread.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::Vigil;
use crate::End;

/// How often a process whose pipes are closed is asked whether it has exited.
const NAP: Duration = Duration::from_millis(1);

pub(super) fn run(command: &mut Command, input: &[u8], vigil: &mut Vigil) -> io::Result<End> {
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(End::CouldNotStart(error.to_string())),
    };
    let overrun = watch(&mut child, input.to_vec(), vigil);
    if vigil.exit.is_none() {
        let tree = ["/T", "/F", "/PID", &child.id().to_string()];
        let _ = Command::new("taskkill").args(tree).stdout(Stdio::null()).stderr(Stdio::null()).status();
        let _ = child.kill();
    }
    let code = child.wait()?.code().unwrap_or(-1);
    // An unhandled exception leaves its status as the exit code.
    let is_fault = code as u32 >> 28 == 0xC;
    Ok(overrun?.unwrap_or(if is_fault { End::Crash(format!("exception {code:#010X}")) } else { End::Exit(code) }))
}

fn watch(child: &mut Child, input: Vec<u8>, vigil: &mut Vigil) -> io::Result<Option<End>> {
    let (sender, chunks) = mpsc::sync_channel(4);
    forward(0, child.stdout.take(), sender.clone());
    forward(1, child.stderr.take(), sender);
    if let Some(mut stdin) = child.stdin.take() {
        thread::spawn(move || stdin.write_all(&input));
    }
    let mut is_open = true;
    loop {
        let overrun = vigil.overrun()?;
        if overrun.is_some() || vigil.is_over(is_open) {
            return Ok(overrun);
        }
        match chunks.recv_timeout(vigil.longest_wait()) {
            Ok((stream, chunk)) => vigil.streams[stream].push(&chunk)?,
            Err(RecvTimeoutError::Disconnected) if is_open => is_open = false,
            Err(RecvTimeoutError::Disconnected) => thread::sleep(NAP),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if vigil.exit.is_none() && child.try_wait()?.is_some() {
            vigil.exit = Some(Instant::now());
        }
    }
}

fn forward(stream: usize, pipe: Option<impl Read + Send + 'static>, sender: SyncSender<(usize, Vec<u8>)>) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..count].to_vec())).is_ok()
        {}
    });
}
