//! Checks the keys that say how a test is run.

use super::item::Item;
use crate::read::draft::{Draft, Step};

/// The placeholder for a test's own empty folder.
const SCRATCH: &str = "scratch";

pub(super) fn check(draft: &Draft, root: &Item) -> Step {
    if let Some(command) = root.get("command") {
        let help = "write one entry for each argument, as in `[\"sort\", \"{mode}\"]`; no shell is involved";
        let arguments = command.elements().map_err(|error| error.with_help(help))?;
        if arguments.is_empty() {
            return Err(command.error("a command needs at least the name of a program"));
        }
        arguments.iter().try_for_each(|argument| check_placeholders(draft, argument))?;
    }
    root.table("env")?.iter().try_for_each(|(_, value)| value.text().map(drop))?;
    if let Some(timeout) = root.get("timeout") {
        let duration = timeout.text().ok().and_then(|text| humantime::parse_duration(text).ok());
        if duration.is_none_or(|duration| duration.is_zero()) {
            return Err(timeout.error("expected a length of time, such as \"5s\" or \"200ms\""));
        }
    }
    Ok(())
}

fn check_placeholders(draft: &Draft, argument: &Item) -> Step {
    let mut rest = argument.text()?;
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(after) = after.strip_prefix('{') {
            rest = after;
            continue;
        }
        let unclosed = || argument.error("no `}` closes this `{`").with_help("write `{{` for a brace");
        let (name, after) = after.split_once('}').ok_or_else(unclosed)?;
        if name != SCRATCH {
            draft.require(name, argument.span.clone())?;
        }
        rest = after;
    }
    Ok(())
}
