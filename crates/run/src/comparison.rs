//! Compares two executions: exactly, after masking, or with a tolerance for numbers.

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use fewest_model::Criteria;
use itertools::{EitherOrBoth, Itertools};
use regex::bytes::{NoExpand, Regex};

use crate::{End, Execution, FILE, Output, STDERR, STDOUT, excerpt};

/// What a mask leaves in place of its match.
const MASKED: &[u8] = b"[masked]";

/// A name or a version, whose digits are text; or a number, with the padding that aligns it.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)[A-Za-z_]\w*(?:\.\d+)*| *(?:\d+(?:\.\d+){2,}|[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a byte can stand in a token after its padding.
fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte)
}

/// How two executions differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// In what. Differences with the same text count as the same failure.
    pub what: String,
    /// A few lines that show it.
    pub excerpt: String,
}

/// A way to compare executions. Each kind of target may bring its own.
pub trait Compare: Sync {
    /// All that decides what counts as a difference.
    fn description(&self) -> String;

    /// The first difference that counts, if any.
    fn difference(&self, old: &Execution, new: &Execution) -> io::Result<Option<Difference>>;
}

/// Compares exit codes, streams and files.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    criteria: Criteria,
    masks: Vec<Regex>,
}

impl Comparison {
    /// Fails if a mask is no regular expression. In a mask, `^` and `$` match at each line.
    pub fn new(criteria: Criteria) -> Result<Comparison, regex::Error> {
        let mask = |mask: &String| regex::bytes::RegexBuilder::new(mask).multi_line(true).crlf(true).build();
        Ok(Comparison { masks: criteria.masks.iter().map(mask).try_collect()?, criteria })
    }

    /// What it was made from.
    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    fn counts(&self, name: &str) -> bool {
        let Criteria { ignores_stdout, stderr, files, .. } = &self.criteria;
        match name.strip_prefix(FILE) {
            Some(path) => files.is_empty() || files.iter().any(|own| std::path::Path::new(path).starts_with(own)),
            None => (name != STDOUT || !ignores_stdout) && (name != STDERR || *stderr),
        }
    }

    fn has_tolerance(&self) -> bool {
        self.criteria.tolerance.or(self.criteria.relative_tolerance).is_some()
    }

    /// The excerpt of a difference between two outputs.
    fn contrast(&self, old: &Output, new: &Output) -> io::Result<Option<String>> {
        if old.hash() == new.hash() {
            return Ok(None);
        }
        if self.masks.is_empty() && !self.has_tolerance() {
            return excerpt::diff(old, new).map(Some);
        }
        let (old, mut new) = (self.masked(old.bytes()?), self.masked(new.bytes()?));
        if self.has_tolerance() {
            // Lines that are near enough become equal, so that the diff shows only those that are not.
            let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
            let settled = lines(&old).zip_longest(lines(&new)).map(|pair| match pair {
                EitherOrBoth::Both(old, new) if self.is_near(old, new) => old,
                pair => pair.right().unwrap_or_default(),
            });
            new = Cow::Owned(settled.collect_vec().concat());
        }
        (old != new).then(|| excerpt::diff(&Output::new(old), &Output::new(new))).transpose()
    }

    fn masked<'a>(&self, text: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
        self.masks.iter().fold(text, |text, mask| match mask.replace_all(&text, NoExpand(MASKED)) {
            Cow::Owned(masked) => Cow::Owned(masked),
            Cow::Borrowed(_) => text,
        })
    }

    /// Whether two lines are the same but for numbers within the tolerance.
    fn is_near(&self, old: &[u8], new: &[u8]) -> bool {
        let (mut old, mut new) = (old, new);
        while old != new {
            // The pattern is slow beside a comparison of bytes, so it starts at the word that differs.
            let shared = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            let word = old[..shared].iter().rposition(|&byte| !is_in_token(byte)).map_or(0, |at| at + 1);
            let start = old[..word].iter().rposition(|&byte| byte != b' ').map_or(0, |at| at + 1);
            (old, new) = (&old[start..], &new[start..]);
            let unshared = old.len() + start - shared;
            while old.len() >= unshared {
                let Some((one, other)) = TOKEN.find(old).zip(TOKEN.find(new)) else { return old == new };
                let is_near = self.are_near(one.as_bytes(), other.as_bytes()) == Some(true);
                if !is_near || old[..one.start()] != new[..other.start()] {
                    return false;
                }
                (old, new) = (&old[one.end()..], &new[other.end()..]);
            }
        }
        true
    }

    fn are_near(&self, old: &[u8], new: &[u8]) -> Option<bool> {
        let (old, new) = (str::from_utf8(old).ok()?.trim_start(), str::from_utf8(new).ok()?.trim_start());
        if old == new {
            return Some(true);
        }
        let (one, other) = (old.parse::<f64>().ok()?, new.parse::<f64>().ok()?);
        let size = one.abs().max(other.abs());
        // Long whole numbers would round to the same float. Others get the slack of that rounding: 1.1 - 1.0 > 0.1.
        let distance = match old.parse::<i128>().ok().zip(new.parse().ok()) {
            Some((old, new)) => old.abs_diff(new) as f64,
            None => (one - other).abs() - size * f64::EPSILON,
        };
        let Criteria { tolerance, relative_tolerance, .. } = self.criteria;
        Some(size.is_finite() && distance <= tolerance.unwrap_or(0.0).max(relative_tolerance.unwrap_or(0.0) * size))
    }
}

impl Compare for Comparison {
    fn description(&self) -> String {
        format!("{:?}", self.criteria)
    }

    fn difference(&self, old: &Execution, new: &Execution) -> io::Result<Option<Difference>> {
        if old.end != new.end {
            let what = match (&old.end, &new.end) {
                (End::Exit(old), End::Exit(new)) => format!("exit code ({new} instead of {old})"),
                (old, new) => format!("how it ends ({new} instead of {old})"),
            };
            let excerpt = excerpt::last_words(if new.end == End::Exit(0) { old } else { new })?;
            return Ok(Some(Difference { what, excerpt }));
        }
        let (names, nothing) = (old.outputs.keys().merge(new.outputs.keys()).dedup(), Output::new([]));
        for name in names.filter(|name| self.counts(name)).sorted_by_key(|name| *name != STDOUT) {
            let excerpt = match (old.outputs.get(name), new.outputs.get(name), name.starts_with(FILE)) {
                (Some(_), None, true) => Some("the file is missing".to_owned()),
                (None, Some(_), true) => Some("the reference has no such file".to_owned()),
                (old, new, _) => self.contrast(old.unwrap_or(&nothing), new.unwrap_or(&nothing))?,
            };
            if let Some(excerpt) = excerpt {
                return Ok(Some(Difference { what: name.clone(), excerpt }));
            }
        }
        Ok(None)
    }
}
