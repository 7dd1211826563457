//! JaCoCo's XML reports, one for each test. They count a line's branches but do not name them, so branches are left out.

use fewest_model::Diagnostic;

use super::{Hit, Recording, not_per_test};
use crate::input::Input;
use crate::xml::{self, Mark};

const HOW: &str = "dump and reset JaCoCo's data after each test, write a report for each dump, and give their folder; \
                   a test's name is its session id or else its report's file name";

/// A package's name is a path, and starts that of each of its files.
const LONGEST_PACKAGE: usize = 4096;

pub(crate) fn read(input: &Input, recording: &mut Recording) -> Result<(), Diagnostic> {
    let (mut sessions, mut hits) = (Vec::new(), Vec::new());
    let (mut package, mut file, mut method) = (String::new(), None, None);
    xml::walk(&input.source()?, |mark| {
        let tag = match mark {
            Mark::Open(tag) => tag,
            Mark::Close(name) => {
                method.take_if(|_| name == "method");
                return Ok(());
            }
        };
        let path = |name: String| if package.is_empty() { name } else { format!("{package}/{name}") };
        match (tag.name(), file) {
            ("sessioninfo", _) => sessions.push(tag.require("id")?),
            ("package", _) if tag.require("name")?.len() > LONGEST_PACKAGE => {
                return Err(tag.error(format!("this name is longer than the limit of {LONGEST_PACKAGE} bytes")));
            }
            ("package", _) => package = tag.require("name")?,
            ("class", _) => file = tag.get("sourcefilename")?.map(|name| recording.file(&path(name))),
            ("sourcefile", _) => file = Some(recording.file(&path(tag.require("name")?))),
            ("method", Some(file)) => {
                method = Some(tag.count("line")?);
                recording.function(file, tag.count("line")?, None, &tag.require("name")?);
            }
            ("counter", Some(file)) if tag.count("covered")? > 0 => {
                hits.extend(method.map(|line| (file, Hit::Function(line))))
            }
            ("line", Some(file)) if tag.count("ci")? > 0 => hits.push((file, Hit::Line(tag.count("nr")?))),
            _ => {}
        }
        Ok(())
    })?;
    sessions.retain(|id| !is_made_up(id));
    sessions.dedup();
    let test = match &sessions[..] {
        [] => recording.test_of_file(&input.path, HOW),
        [name] => recording.test_of_label(name, &input.path, HOW),
        _ => return Err(not_per_test(&input.name(), HOW)),
    };
    hits.into_iter().for_each(|(file, hit)| recording.hit(test, file, hit));
    Ok(())
}

/// Without a session id, JaCoCo joins the host's name and a random 32-bit number.
fn is_made_up(id: &str) -> bool {
    let is_random = |number: &str| (5..=8).contains(&number.len()) && number.chars().all(|c| c.is_ascii_hexdigit());
    id.is_empty() || id.rsplit_once('-').is_some_and(|(_, number)| is_random(number))
}
