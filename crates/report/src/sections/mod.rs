//! The kinds of section. Each has its data, its drawing and its part of the summary in a file of its own.

mod cards;
mod curves;
mod decisions;
mod excerpt;
mod list;
mod machine;
mod map;
mod pairs;
mod rules;
mod tests;

use maud::Markup;
use serde::{Deserialize, Serialize};

pub use self::cards::{Card, Cards};
pub use self::curves::{Curves, Line};
pub use self::decisions::{Condition, Decision, Decisions, Evaluation};
pub use self::list::List;
pub use self::machine::{Machine, Shape, State, Transition};
pub use self::map::{Map, MapCell};
pub use self::pairs::Pairs;
pub use self::rules::{Gap, Rule, Rules};
pub use self::tests::{Role, Tests};

pub(crate) trait Drawing {
    fn title(&self) -> String;

    fn is_empty(&self) -> bool;

    fn html(&self) -> Markup;

    /// Blocks for the summary.
    fn markdown(&self) -> Vec<String> {
        Vec::new()
    }
}

macro_rules! sections {
    ($($kind:ident),*) => {
        /// A part of a page under a heading.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[allow(missing_docs)]
        pub enum Section {
            $($kind($kind)),*
        }

        impl Section {
            pub(crate) fn drawing(&self) -> &dyn Drawing {
                match self {
                    $(Section::$kind(own) => own),*
                }
            }
        }

        $(impl From<$kind> for Section {
            fn from(own: $kind) -> Section {
                Section::$kind(own)
            }
        })*
    };
}

sections!(Cards, Curves, Decisions, List, Machine, Pairs, Rules, Tests);

impl Section {
    /// The number of tests, if this section is a reason to have the slider.
    pub(crate) fn slider(&self) -> Option<usize> {
        if let Section::Curves(curves) = self { curves.tests } else { None }
    }
}
