//! Which syntax a model is written in.

use std::path::Path;
use std::str::FromStr;

use crate::source::has_ending;
use crate::{Diagnostic, Source};

/// A language for parameter models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Syntax {
    Pict,
    Casa,
    Dimacs,
}

/// Each syntax with the names that select it, which are also the file endings that do.
const NAMES: [(Syntax, &[&str]); 3] =
    [(Syntax::Pict, &["pict"]), (Syntax::Casa, &["casa", "citmodel"]), (Syntax::Dimacs, &["dimacs", "cnf"])];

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
        let unpacked = if has_ending(path, "gz") { Path::new(path.file_stem()?) } else { path };
        if has_ending(unpacked, "constraints") {
            return Some(Syntax::Casa);
        }
        unpacked.extension()?.to_str()?.parse().ok()
    }

    fn of_content(text: &str) -> Syntax {
        let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
        if lines()
            .find(|line| !line.starts_with('c'))
            .is_some_and(|line| line.split_whitespace().take(2).eq(["p", "cnf"]))
        {
            Syntax::Dimacs
        } else if lines().next().is_some() && text.split_whitespace().all(is_number) {
            Syntax::Casa
        } else {
            Syntax::Pict
        }
    }
}
