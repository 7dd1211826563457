//! Windows has no fork, and the frameworks of macOS do not survive one, so there every task is spawned.

use std::io;
use std::process::Command;

use fewest_run::Execution;
use fewest_run::process::Limits;

use crate::location::Location;

pub fn leave(code: i32) -> ! {
    std::process::exit(code)
}

pub fn serve(_: &Location) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// There is never one.
pub enum Forker {}

impl Forker {
    pub fn start(_: Command, _: &Limits) -> io::Result<Option<Forker>> {
        Ok(None)
    }

    pub fn is_sound(&self) -> bool {
        match *self {}
    }

    pub fn run(&mut self, _: &[u8], _: &Limits) -> io::Result<Execution> {
        match *self {}
    }
}
