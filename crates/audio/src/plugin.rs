//! A plugin as the job sees it: from outside its process.

use std::io;
use std::path::Path;

use fewest_run::{End, Execution};
use itertools::Itertools;

use crate::host::NO_PLUGIN;
use crate::location::Location;
use crate::process::protocol::{Answer, Task};
use crate::process::{Pool, Start, last_line};
use crate::{Description, Entry, Error, Launcher};

/// One plugin of a file or a bundle.
pub struct Plugin {
    pub(crate) pool: Pool,
    pub(crate) entry: Entry,
    pub(crate) hash: blake3::Hash,
    description: Description,
}

impl Plugin {
    /// Has a worker load `path` and describe a plugin in it. `wanted` is its id or name, if there are several.
    pub fn open(path: &Path, wanted: Option<&str>, launcher: &Launcher) -> Result<Plugin, Error> {
        let location = Location::of(path)?;
        let pool = Pool::new(launcher, &location)?;
        let ask = |task| match pool.ask((task, None), Start::Quick, |answer, _| Ok(answer))? {
            (_, Some(answer)) => Ok(answer),
            (execution, None) => Err(broken(path, execution)?),
        };
        let Answer::Entries(entries) = ask(Task::List)? else { return Err(misunderstanding().into()) };
        let entry = choose(entries, wanted).map_err(|why| Error::Refused(format!("{} {why}", path.display())))?;
        let Answer::Description(description) = ask(Task::Describe(entry.clone()))? else {
            return Err(misunderstanding().into());
        };
        Ok(Plugin { pool, entry, hash: location.hash()?, description: *description })
    }

    /// What it says of itself.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// How it shows these values of the parameters with these ids, as far as it tells.
    pub fn show(&self, values: &[(&str, f64)]) -> io::Result<Vec<Option<String>>> {
        let native = |&(id, value): &(&str, f64)| {
            self.description.parameter(id).map(|own| (own.key, self.description.native(own, value)))
        };
        let task = Task::Show(self.entry.clone(), values.iter().filter_map(native).collect());
        let mut texts = match self.pool.ask((task, None), Start::Quick, |answer, _| Ok(answer))?.1 {
            Some(Answer::Shown(texts)) => texts.into_iter(),
            _ => Vec::new().into_iter(),
        };
        Ok(values.iter().map(|value| native(value).and_then(|_| texts.next()?)).collect())
    }
}

pub(crate) fn misunderstanding() -> io::Error {
    io::Error::other("a worker answered another question")
}

fn broken(path: &Path, execution: Execution) -> io::Result<Error> {
    let (path, words) = (path.display(), last_line(&execution)?);
    let message = match &execution.end {
        End::CouldNotStart(why) => return Err(io::Error::other(format!("no worker could be started: {why}"))),
        End::Exit(_) => format!("{path} {}", words.trim_start_matches("the plugin ")),
        end if words.is_empty() => format!("{path} ends with {end} as it is loaded"),
        end => format!("{path} ends with {end} as it is loaded, after printing: {words}"),
    };
    Ok(if words.contains(NO_PLUGIN) { Error::Refused(message) } else { Error::Broken { message, execution } })
}

fn choose(entries: Vec<Entry>, wanted: Option<&str>) -> Result<Entry, String> {
    let is_named = |entry: &&Entry, wanted: &str| {
        let short = entry.id.rsplit(['/', ':', '#']).next().unwrap_or_default();
        [&entry.name, short].iter().any(|own| own.eq_ignore_ascii_case(wanted))
    };
    let chosen = match wanted {
        None => entries.iter().exactly_one().ok(),
        Some(wanted) => (entries.iter().find(|entry| entry.id == wanted))
            .or_else(|| entries.iter().filter(|entry| is_named(entry, wanted)).exactly_one().ok()),
    };
    let list = || entries.iter().map(|entry| format!("\n  {}  ({})", entry.id, entry.name)).join("");
    chosen.cloned().ok_or_else(|| match wanted {
        _ if entries.is_empty() => "holds no plugin".to_owned(),
        None => format!("holds {} plugins; pass --plugin with the id or the name of one:{}", entries.len(), list()),
        Some(wanted) => format!("has no one plugin called `{wanted}`; pass --plugin with one of these ids:{}", list()),
    })
}
