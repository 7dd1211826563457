//! PICT's options, such as `/o:3`. They follow rules of their own, which clap cannot express.

use std::collections::HashSet;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use fewest::model::PictOptions;

/// What `/o` asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Unstated,
    Exactly(usize),
    Max,
}

#[derive(Debug, Default)]
pub struct Flags {
    pub order: Order,
    pub syntax: PictOptions,
    pub seed_rows: Option<PathBuf>,
    pub random_seed: Option<u16>,
    pub wants_statistics: bool,
    pub wants_json: bool,
    /// PICT's preview and approximate modes give up coverage for speed. Here they give up only a few rows.
    pub is_hurried: bool,
}

impl Flags {
    pub fn parse(words: &[OsString]) -> Result<Flags, String> {
        let mut flags = Flags::default();
        let mut seen = HashSet::new();
        for word in words {
            let unknown =
                || format!("unknown option `{}`; `/?` in place of the model lists the options", word.display());
            let mut characters =
                word.to_str().and_then(|word| word.strip_prefix(['/', '-'])).ok_or_else(unknown)?.chars();
            let letter = characters.next().ok_or_else(unknown)?.to_ascii_lowercase();
            flags.apply(letter, characters.as_str()).ok_or_else(unknown)?;
            if !seen.insert(letter) {
                return Err(format!("the option `/{letter}` is given more than once"));
            }
        }
        Ok(flags)
    }

    /// Takes in the option `letter`, followed by `rest`. `None` if PICT has no such option.
    fn apply(&mut self, letter: char, rest: &str) -> Option<()> {
        let value = rest.strip_prefix(':').filter(|value| !value.is_empty());
        match (letter, rest) {
            ('o', _) if value?.eq_ignore_ascii_case("max") => self.order = Order::Max,
            ('o', _) => self.order = Order::Exactly(whole(value?).filter(|&order| order > 0)? as usize),
            ('d', _) => self.syntax.value_separator = separator(value?)?,
            ('a', _) => self.syntax.alias_separator = separator(value?)?,
            ('n', _) => self.syntax.negative_prefix = value?.parse().ok()?,
            ('e', _) => self.seed_rows = Some(value?.into()),
            ('f', _) if value?.eq_ignore_ascii_case("json") => self.wants_json = true,
            ('f', _) if value?.eq_ignore_ascii_case("text") => {}
            ('r' | 'x', _) if rest.chars().count() == 1 => return None,
            ('r', "") => self.random_seed = Some(RandomState::new().hash_one(()) as u16),
            ('r', _) => self.random_seed = Some(value.and_then(whole).unwrap_or(0) as u16),
            ('c', "") => self.syntax.is_case_sensitive = true,
            ('s', "") => self.wants_statistics = true,
            ('p', "") | ('x', _) => self.is_hurried = true,
            ('v', "") => {}
            _ => return None,
        }
        Some(())
    }
}

/// A number without its fraction; 0 if it is negative.
fn whole(text: &str) -> Option<u32> {
    text.trim_start().parse().ok().filter(|number: &f64| number.is_finite()).map(|number| number as u32)
}

fn separator(text: &str) -> Option<char> {
    match text {
        "space" => Some(' '),
        "tab" => Some('\t'),
        _ => text.parse().ok(),
    }
}
