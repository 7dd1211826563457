//! Which syntax a model is written in.

use std::path::Path;
use std::str::FromStr;

use super::acts::is_acts;
use super::ctwedge::is_ctwedge;
use crate::source::ending;
use crate::{Diagnostic, Source};

/// A language for parameter models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Syntax {
    Pict,
    /// Text or XML.
    Acts,
    CtWedge,
    Casa,
    Dimacs,
    Toml,
    /// CSV, TSV or xlsx.
    Sheet,
}

/// Each syntax with the names that select it, which are also the file endings that do.
const NAMES: [(Syntax, &[&str]); 7] = [
    (Syntax::Pict, &["pict"]),
    (Syntax::Acts, &["acts", "xml", "acts-xml"]),
    (Syntax::CtWedge, &["ctwedge", "ctw"]),
    (Syntax::Casa, &["casa", "citmodel"]),
    (Syntax::Dimacs, &["dimacs", "cnf"]),
    (Syntax::Toml, &["toml"]),
    (Syntax::Sheet, &["sheet", "csv", "tsv", "xlsx"]),
];

impl FromStr for Syntax {
    type Err = String;

    fn from_str(name: &str) -> Result<Syntax, String> {
        let named = NAMES.iter().find(|(_, names)| names.iter().any(|own| own.eq_ignore_ascii_case(name)));
        named.map(|(syntax, _)| *syntax).ok_or_else(|| {
            let unknown = Diagnostic::error("").with_nearest(name, NAMES.iter().map(|(_, names)| names[0]));
            format!("no syntax has this name; {}", unknown.help.unwrap_or_default())
        })
    }
}

impl Syntax {
    /// The syntax that the ending of the text's name stands for, or else the one that its content looks like.
    pub fn of(source: &Source) -> Syntax {
        Syntax::of_ending(Path::new(source.name())).unwrap_or_else(|| Syntax::of_content(source.text()))
    }

    fn of_ending(path: &Path) -> Option<Syntax> {
        let ending = ending(path);
        if ending == "constraints" { Some(Syntax::Casa) } else { ending.parse().ok() }
    }

    fn of_content(text: &str) -> Syntax {
        let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let first = lines().next().unwrap_or_default();
        let is_cnf_header = |line: &str| line.split_whitespace().take(2).eq(["p", "cnf"]);
        let is_toml_header = |line: &str| {
            line.starts_with("[parameters.") || line.split('#').next().map(str::trim) == Some("[parameters]")
        };
        // A line of PICT needs a colon or a comma; Excel's "Text" files have tabs.
        let is_row = |line: &str| line.contains(['\t', ';']) && !line.contains([':', ',']);
        if lines().find(|line| !line.starts_with('c')).is_some_and(is_cnf_header) {
            Syntax::Dimacs
        } else if !first.is_empty() && first.split_whitespace().all(|word| word.parse::<u64>().is_ok()) {
            Syntax::Casa
        } else if is_acts(text) {
            Syntax::Acts
        } else if is_ctwedge(text) {
            Syntax::CtWedge
        } else if lines().any(is_toml_header) {
            Syntax::Toml
        } else if first.starts_with("sep=")
            || lines().find(|line| line.contains(['\t', ';', ':', ','])).is_some_and(is_row)
        {
            Syntax::Sheet
        } else {
            Syntax::Pict
        }
    }
}
