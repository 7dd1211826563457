//! Lines for a POSIX shell in which every value stays text.

use std::path::Path;

use itertools::Itertools;

use super::Invocation;

/// Stands for the scratch folder in a word. Unicode keeps this character for such use.
pub(super) const SCRATCH: &str = "\u{fdd0}";

/// The line leaves the caller's shell in its folder.
pub(super) fn line(invocation: &Invocation, folder: Option<&Path>, has_scratch: bool) -> String {
    let mut line = String::from(if has_scratch { "scratch=$(mktemp -d) && " } else { "" });
    if let Some(text) = &invocation.stdin {
        line += &match text.strip_suffix('\n') {
            Some(text) => format!("printf '%s\\n' {} | ", quote(text)),
            None => format!("printf %s {} | ", quote(text)),
        };
    }
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !invocation.env.iter().all(|variable| is_name(variable.0) && !variable.0.starts_with(char::is_numeric)) {
        line += "env ";
    }
    line.extend(invocation.env.iter().map(|(name, value)| format!("{}={} ", quote(name), quote(value))));
    let mut words = invocation.words.iter().map(|word| quote(word)).collect_vec();
    if let Some(first) = words.first_mut().filter(|first| first.contains('=') && !first.contains('\'')) {
        *first = format!("'{first}'");
    }
    line += &words.join(" ");
    match folder {
        Some(folder) => format!("(cd {} && {line})", quote(&folder.to_string_lossy())),
        None => line,
    }
}

/// Control characters are spelled out, so that they cannot steer a terminal. A newline can only stand as itself.
fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,=+@%".contains(c);
    let is_special = |c: &char| SCRATCH.contains(*c) || *c == '\'' || (c.is_control() && *c != '\n');
    let mut quoted = String::from(if word.is_empty() { "''" } else { "" });
    for (is_special, run) in &word.chars().chunk_by(is_special) {
        let run: String = run.collect();
        match is_special {
            true => quoted.extend(run.chars().map(special)),
            false if run.chars().all(is_plain) => quoted += &run,
            false => quoted += &format!("'{run}'"),
        }
    }
    quoted
}

fn special(character: char) -> String {
    match character.to_string().as_str() {
        SCRATCH => "\"$scratch\"".to_owned(),
        "'" => "\\'".to_owned(),
        control => format!("\"$(printf '{}')\"", control.bytes().map(|byte| format!("\\{byte:03o}")).join("")),
    }
}
