//! A decision table as its file has it, with its gaps, its overlaps and its coverage.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::{Drawing, Map};
use crate::frame::scrolling;
use crate::wording::{counted, cut, printable};
use crate::{Reach, Tone};

/// How many rules are drawn, and how many gaps.
const MOST_ROWS: usize = 300;

/// How many remarks stand beside one rule.
const MOST_REMARKS: usize = 4;

/// One table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Its name.
    pub name: String,
    /// Its hit policy.
    pub policy: String,
    /// The headings of its conditions.
    pub inputs: Vec<String>,
    /// The headings of its outputs.
    pub outputs: Vec<String>,
    /// All its rules.
    pub rules: Vec<Rule>,
    /// Where none of them matches.
    pub gaps: Vec<Gap>,
    /// Where each matches, if the table is small enough to show that.
    pub map: Map,
}

/// One rule of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// A text for each input and each output.
    pub cells: Vec<String>,
    /// Whether a test fires it.
    pub reach: Reach,
    /// What is wrong with it, such as "overlaps rule 3".
    pub remarks: Vec<(Tone, String)>,
}

/// Inputs that no rule matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// Which they are.
    pub region: String,
    /// Whether that is a fault.
    pub tone: Tone,
}

impl Rule {
    /// 0 for the rules that a reader most needs to see.
    fn rank(&self) -> u8 {
        match self.remarks.iter().any(|remark| remark.0 == Tone::Bad) {
            true => 0,
            false if self.reach.is_wanting() => 1,
            false if !self.remarks.is_empty() => 2,
            false => 3,
        }
    }

    fn html(&self, number: usize, inputs: usize) -> Markup {
        let is_faulty = self.rank() == 0 || self.reach == Reach::Missing;
        html! {
            tr.faulty[is_faulty] data-after=[self.reach.after()] {
                th scope="row" { (number) }
                td.remarks {
                    (self.reach.tag())
                    @for (tone, text) in self.remarks.iter().take(MOST_REMARKS) {
                        span.tag .(tone.class()) { (cut(&printable(text), 40)) } " "
                    }
                    @if self.remarks.len() > MOST_REMARKS { "and " (self.remarks.len() - MOST_REMARKS) " more" }
                }
                @for (at, cell) in self.cells.iter().enumerate() { td.first-output[at == inputs] { (printable(cell)) } }
            }
        }
    }
}

impl Drawing for Rules {
    fn title(&self) -> String {
        format!("Table {}", printable(&self.name))
    }

    fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.gaps.is_empty()
    }

    fn html(&self) -> Markup {
        let ranked = self.rules.iter().zip(1..).sorted_by_key(|(rule, _)| rule.rank());
        let shown = ranked.take(MOST_ROWS).sorted_by_key(|(_, number)| *number);
        let table = html! {
            table.rules {
                thead {
                    tr {
                        th scope="col" { "Rule" } th scope="col" { span.unseen { "Findings" } }
                        @for heading in &self.inputs { th scope="col" { (printable(heading)) } }
                        @for (at, heading) in self.outputs.iter().enumerate() {
                            th.output.first-output[at == 0] scope="col" { (printable(heading)) }
                        }
                    }
                }
                tbody {
                    @for (rule, number) in shown { (rule.html(number, self.inputs.len())) }
                    @for gap in self.gaps.iter().take(MOST_ROWS) {
                        tr.gap.faulty[gap.tone == Tone::Bad] {
                            th scope="row" { "–" }
                            td.remarks { span.tag .(gap.tone.class()) { "gap" } }
                            td colspan=((self.inputs.len() + self.outputs.len()).max(1)) {
                                (if gap.region.is_empty() { "everywhere".to_owned() } else { printable(&gap.region) })
                            }
                        }
                    }
                }
            }
        };
        html! {
            p.note {
                (counted(self.rules.len() as u64, "rule")) " under the hit policy " (self.policy) "."
                @if self.rules.len() > MOST_ROWS {
                    " Of them " (MOST_ROWS) " are shown, those with findings before others."
                }
                @if self.gaps.len() > MOST_ROWS {
                    " The first " (MOST_ROWS) " gaps of " (self.gaps.len()) " are shown."
                }
            }
            (scrolling(&self.title(), table))
            (self.map.html())
        }
    }
}
