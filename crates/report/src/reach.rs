//! Whether a suite meets one obligation, be it a rule, a transition or a condition.

use serde::{Deserialize, Serialize};

use crate::Tone;
use crate::wording::number;

/// What became of an obligation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// There is no suite, or nothing is owed.
    #[default]
    Unmeasured,
    /// It is met once so many tests have run.
    After(usize),
    /// No test meets it.
    Missing,
    /// No test can.
    Impossible,
    /// No test does, and whether one could is not known.
    Undecided,
}

impl Reach {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Reach::Unmeasured => Tone::Plain,
            Reach::After(_) => Tone::Good,
            Reach::Missing => Tone::Bad,
            Reach::Impossible | Reach::Undecided => Tone::Doubtful,
        }
    }

    /// For `data-after`, by which the slider dims what later tests meet.
    pub(crate) fn after(self) -> Option<usize> {
        if let Reach::After(tests) = self { Some(tests) } else { None }
    }

    pub(crate) fn is_wanting(self) -> bool {
        !matches!(self, Reach::Unmeasured | Reach::After(_))
    }

    pub(crate) fn words(self) -> String {
        match self {
            Reach::Unmeasured => String::new(),
            Reach::After(tests) => format!("test {}", number(tests as u64)),
            Reach::Missing => "not covered".to_owned(),
            Reach::Impossible => "impossible".to_owned(),
            Reach::Undecided => "undecided".to_owned(),
        }
    }
}
