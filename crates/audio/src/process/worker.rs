//! The process that loads a plugin.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::fork;
use super::protocol::{Answer, REPLY, Reply, Request, Task};
use super::render::{Stop, render};
use crate::host::{self, Fallible, Instance, Library};
use crate::location::Location;
use crate::{Control, Description};

/// The exit code of a worker that cannot read or write its own files.
pub const SYSTEM_FAILURE: i32 = 125;

/// Is the worker of a [`Launcher`](crate::Launcher), and never returns. `words` are the arguments after the launcher's own.
pub fn serve(words: &[String]) -> ! {
    let location = words.get(1).and_then(|location| serde_json::from_str::<Location>(location).ok());
    let served = match (words.first().map(String::as_str), location) {
        (Some("once"), Some(location)) => {
            io::read_to_string(io::stdin()).map(|request| answer(&host::load(&location), request.as_bytes()))
        }
        (Some("many"), Some(location)) => fork::serve(&location).map(|()| 0),
        _ => Err(io::Error::other("this command is for fewest's own use")),
    };
    fork::leave(served.unwrap_or_else(complain))
}

fn complain(error: io::Error) -> i32 {
    eprintln!("{error}");
    SYSTEM_FAILURE
}

/// Does what `request` asks, and gives the exit code.
pub fn answer(library: &Fallible<Box<dyn Library>>, request: &[u8]) -> i32 {
    let work = || {
        let Request { serial, folder, task } = serde_json::from_slice(request)?;
        let library = library.as_deref().map_err(|why| Stop::Plugin(why.clone()));
        let answer = match library.and_then(|library| perform(library, &task, &folder)) {
            Ok(answer) => Ok(answer),
            Err(Stop::Plugin(why)) => Err(why),
            Err(Stop::System(error)) => return Err(error),
        };
        let line = serde_json::to_string(&Reply { serial, answer })? + "\n";
        overwrite(&folder.join(REPLY))?.write_all(line.as_bytes())
    };
    work().map_or_else(complain, |()| 0)
}

pub fn overwrite(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

fn perform(library: &dyn Library, task: &Task, folder: &Path) -> Result<Answer, Stop> {
    // Instances that never started are leaked, as only a test is to answer for a crash in their destruction.
    Ok(match task {
        Task::List => Answer::Entries(library.entries()),
        Task::Describe(entry) => Answer::Description(Box::new(describe(Box::leak(library.create(entry)?)))),
        Task::Show(entry, values) => {
            let plugin = Box::leak(library.create(entry)?);
            Answer::Shown(values.iter().map(|&(key, value)| plugin.show(key, value)).collect())
        }
        Task::Render(entry, take) => render(library, entry, take, folder)?,
    })
}

fn describe(plugin: &mut dyn Instance) -> Description {
    let description = plugin.describe().tidied();
    let with_texts = |own: &Control| {
        let [min, default, max] =
            [own.min, own.default, own.max].map(|value| plugin.show(own.key, description.native(own, value)));
        Control { shown: min.zip(default).zip(max).map(|((min, default), max)| [min, default, max]), ..own.clone() }
    };
    Description { parameters: description.parameters.iter().map(with_texts).collect(), ..description }
}
