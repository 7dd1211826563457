//! Whether a suite meets one obligation, be it a rule, a transition or a condition.

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::Tone;
use crate::wording::number;

/// What became of an obligation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// There is no suite, or nothing is owed.
    #[default]
    Unmeasured,
    /// Some test meets it.
    Met,
    /// Some test could.
    Possible,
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
    /// From a `status` in a command's JSON.
    pub(crate) fn of_status(status: &str, first_test: Option<usize>) -> Reach {
        match status {
            "covered" => first_test.map_or(Reach::Met, Reach::After),
            "reachable" => Reach::Possible,
            "missing" => Reach::Missing,
            "impossible" | "unreachable" => Reach::Impossible,
            "undecided" => Reach::Undecided,
            _ => Reach::Unmeasured,
        }
    }

    pub(crate) fn without_test(self) -> Reach {
        self.after().map_or(self, |_| Reach::Met)
    }

    pub(crate) fn is_met(self) -> bool {
        self.without_test() == Reach::Met
    }

    pub(crate) fn tag(self) -> Markup {
        html! { @if self != Reach::Unmeasured { span.tag .(self.tone().class()) { (self.words()) } " " } }
    }

    pub(crate) fn tone(self) -> Tone {
        match self {
            Reach::Unmeasured => Tone::Plain,
            Reach::Met | Reach::Possible | Reach::After(_) => Tone::Good,
            Reach::Missing => Tone::Bad,
            Reach::Impossible | Reach::Undecided => Tone::Doubtful,
        }
    }

    /// For `data-after`, by which the slider dims what later tests meet.
    pub(crate) fn after(self) -> Option<usize> {
        if let Reach::After(tests) = self { Some(tests) } else { None }
    }

    pub(crate) fn is_wanting(self) -> bool {
        matches!(self, Reach::Missing | Reach::Impossible | Reach::Undecided)
    }

    pub(crate) fn words(self) -> String {
        match self {
            Reach::Unmeasured => String::new(),
            Reach::After(tests) => format!("test {}", number(tests as u64)),
            Reach::Met => "covered".to_owned(),
            Reach::Possible => "reachable".to_owned(),
            Reach::Missing => "not covered".to_owned(),
            Reach::Impossible => "impossible".to_owned(),
            Reach::Undecided => "undecided".to_owned(),
        }
    }
}
