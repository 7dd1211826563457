//! How a test is run: a command with places for its values.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Space};

/// The placeholder for a test's own empty folder.
const SCRATCH: &str = "scratch";

/// How a test is run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The program and its arguments; empty if there is no command.
    pub command: Vec<Template>,
    /// Variables to add to the environment.
    pub env: Vec<(String, Template)>,
    /// The text on standard input.
    pub stdin: Option<Template>,
    /// How long a test may take.
    pub timeout: Option<Duration>,
    /// What counts as a difference from a reference.
    pub criteria: Criteria,
}

/// What counts as a difference from a reference. By default: any in the exit code, standard output or a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Criteria {
    /// Whether standard output is left out.
    pub ignores_stdout: bool,
    /// Whether standard error counts.
    pub stderr: bool,
    /// The files and folders below `{scratch}` that count; all, if there are none.
    pub files: Vec<String>,
    /// Regular expressions whose matches do not count.
    pub masks: Vec<String>,
    /// How far numbers may be apart.
    pub tolerance: Option<f64>,
    /// The same, as a share of the larger number.
    pub relative_tolerance: Option<f64>,
}

/// Text with places for a test's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(pub Vec<Part>);

/// A piece of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Text that stands for itself.
    Text(String),
    /// The value of the parameter with this index.
    Value(usize),
    /// The test's own folder.
    Scratch,
}

impl Recipe {
    /// The parts of all its templates.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let templates = self.command.iter().chain(self.env.iter().map(|variable| &variable.1)).chain(&self.stdin);
        templates.flat_map(|template| &template.0)
    }
}

impl Template {
    /// Text without placeholders.
    pub fn literal(text: impl Into<String>) -> Template {
        Template(vec![Part::Text(text.into())])
    }

    /// The text, if there are no placeholders.
    pub fn text(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Reads `{name}`, `{scratch}` and `{{`. Closing braces may be doubled too, if all of them are.
    pub fn parse(written: &str, space: &Space) -> Result<Template, Diagnostic> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), written);
        while let Some((before, after)) = rest.split_once('{') {
            text.push_str(before);
            if let Some(after) = after.strip_prefix('{') {
                text.push('{');
                rest = after;
                continue;
            }
            let unclosed = || Diagnostic::error("no `}` closes this `{`").with_help("write `{{` for a brace");
            let (name, after) = after.split_once('}').ok_or_else(unclosed)?;
            parts.extend([Part::Text(std::mem::take(&mut text)), placeholder(name, space)?]);
            rest = after;
        }
        parts.push(Part::Text(text + rest));
        parts.retain(|part| *part != Part::Text(String::new()));
        halve_closing_braces(&mut parts);
        Ok(Template(parts))
    }
}

fn placeholder(name: &str, space: &Space) -> Result<Part, Diagnostic> {
    let names = || space.parameters.iter().map(|parameter| parameter.name.as_str());
    match (names().position(|own| own == name), name == SCRATCH) {
        (Some(parameter), false) => Ok(Part::Value(parameter)),
        (None, true) => Ok(Part::Scratch),
        (Some(_), true) => {
            Err(Diagnostic::error("`{scratch}` is both a parameter and a test's folder")
                .with_help("rename the parameter"))
        }
        (None, false) => {
            let error = Diagnostic::error(format!("there is no parameter `{name}`"));
            Err(match crate::nearest(name, names().chain([SCRATCH])) {
                Some(nearest) => error.with_help(format!("did you mean `{nearest}`? For a brace, write `{{{{`")),
                None => error.with_help("write `{{` for a brace"),
            })
        }
    }
}

/// Format strings double both kinds of brace, and many users will. Either habit then gives balanced braces.
fn halve_closing_braces(parts: &mut [Part]) {
    let mut texts: Vec<_> =
        parts.iter_mut().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None }).collect();
    let count = |pattern: &str| texts.iter().map(|text| text.matches(pattern).count()).sum::<usize>();
    if count("}}") == count("{") && count("}") == 2 * count("{") {
        texts.iter_mut().for_each(|text| **text = text.replace("}}", "}"));
    }
}
