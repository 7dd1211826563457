//! MC/DC by source line: each decision with its conditions marked, and below it each one's pair of evaluations.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Drawing;
use crate::Reach;
use crate::frame::scrolling;
use crate::markdown::{self, code};
use crate::wording::{counted, cut, printable};

/// How many decisions of a file are drawn.
const MOST_DECISIONS: usize = 300;

const MOST_CHARACTERS: usize = 200;

/// The decisions of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decisions {
    /// The file's name, if there is one.
    pub file: String,
    /// The decisions, in the order of their lines.
    pub decisions: Vec<Decision>,
}

/// A Boolean expression.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Its function, formula or rule.
    pub name: String,
    /// Its line, or 0.
    pub line: usize,
    /// Its source text.
    pub text: String,
    /// Its operands.
    pub conditions: Vec<Condition>,
}

/// An operand of a decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// Its source text.
    pub text: String,
    /// Its line, or 0.
    pub line: usize,
    /// Whether the suite shows that it acts by itself.
    pub reach: Reach,
    /// The two evaluations that show it.
    pub pair: Vec<Evaluation>,
}

/// One half of a pair.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The test that caused it, by its inputs or its name.
    pub test: String,
    /// Each condition's value, if it was evaluated.
    pub conditions: Vec<Option<bool>>,
    /// The decision's value.
    pub outcome: bool,
}

fn letter(value: Option<bool>) -> &'static str {
    value.map_or("–", |value| if value { "T" } else { "F" })
}

impl Decision {
    fn count(&self, is_counted: impl Fn(Reach) -> bool) -> usize {
        self.conditions.iter().filter(|own| is_counted(own.reach)).count()
    }

    /// The text in pieces, each with the condition that it is. A condition may stand in it more than once.
    fn pieces(&self) -> Vec<(&str, Option<&Condition>)> {
        let (text, mut pieces, mut start) = (&self.text, Vec::new(), 0);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut unseen = self.conditions.iter().filter(|own| !own.text.is_empty()).collect_vec();
        for (at, _) in text.char_indices() {
            let stands_here = |own: &&Condition| {
                let rest = text[at..].strip_prefix(&own.text).filter(|_| at >= start);
                rest.is_some_and(|rest| !rest.starts_with(is_word) && !text[..at].ends_with(is_word))
            };
            let again = || {
                self.conditions
                    .iter()
                    .filter(|own| !own.text.is_empty())
                    .filter(stands_here)
                    .max_by_key(|own| own.text.len())
            };
            let next = unseen.first().is_some_and(stands_here).then(|| unseen.remove(0));
            if let Some(condition) = next.or_else(again) {
                pieces.extend([(&text[start..at], None), (&*condition.text, Some(condition))]);
                start = at + condition.text.len();
            }
        }
        pieces.push((&text[start..], None));
        pieces
    }

    fn html(&self) -> Markup {
        let (met, owed) = (self.count(Reach::is_met), self.count(|reach| reach != Reach::Impossible));
        html! {
            details.decision open[self.count(Reach::is_wanting) > 0] {
                summary {
                    span.line { @if self.line > 0 { (self.line) } }
                    code {
                        @for (text, condition) in self.pieces() {
                            @match condition {
                                Some(Condition { reach, .. }) => {
                                    mark .(reach.tone().class()) data-after=[reach.after()] title=(reach.words()) {
                                        (printable(text))
                                    }
                                },
                                None => (text.split('\n').map(printable).join("\n")),
                            }
                        }
                    }
                    span.note { (printable(&self.name)) }
                    span.tag.good[met == owed].bad[met < owed] { (met) " of " (owed) }
                }
                (scrolling("Independence pairs", self.pairs()))
            }
        }
    }

    fn pairs(&self) -> Markup {
        html! {
            table {
                thead {
                    tr {
                        @for heading in ["Condition", "Coverage", "Values", "Outcome", "Test"] {
                            th scope="col" { (heading) }
                        }
                    }
                }
                @for (at, condition) in self.conditions.iter().enumerate() {
                    @let rows = condition.pair.len().max(1);
                    tbody data-after=[condition.reach.after()] {
                        @for row in 0..rows {
                            tr {
                                @if row == 0 {
                                    td rowspan=(rows) {
                                        code { (printable(&condition.text)) }
                                        @if condition.line != self.line && condition.line > 0 {
                                            span.note { " line " (condition.line) }
                                        }
                                    }
                                    td rowspan=(rows) { (condition.reach.tag()) }
                                }
                                @if let Some(half) = condition.pair.get(row) {
                                    td.values {
                                        @for (place, &value) in half.conditions.iter().enumerate() {
                                            @if place == at { b { (letter(value)) } } @else { (letter(value)) }
                                        }
                                    }
                                    td.values { b { (letter(Some(half.outcome))) } }
                                    td { code { (cut(&printable(&half.test), MOST_CHARACTERS)) } }
                                } @else if condition.reach == Reach::Impossible {
                                    td.note colspan="3" { "It is proved to have no pair." }
                                } @else {
                                    td.note colspan="3" { "No two tests show that it alone changes the outcome." }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl Drawing for Decisions {
    fn title(&self) -> String {
        if self.file.is_empty() { "MC/DC".to_owned() } else { format!("MC/DC in {}", printable(&self.file)) }
    }

    fn is_empty(&self) -> bool {
        self.decisions.is_empty()
    }

    fn html(&self) -> Markup {
        let ranked = self.decisions.iter().enumerate().sorted_by_key(|(_, own)| own.count(Reach::is_wanting) == 0);
        html! {
            @if self.decisions.len() > MOST_DECISIONS {
                p.note {
                    "Of " (counted(self.decisions.len() as u64, "decision")) ", " (MOST_DECISIONS)
                    " are shown, those that lack a pair before others."
                }
            }
            .panel.source {
                @for (_, decision) in ranked.take(MOST_DECISIONS).sorted_by_key(|own| own.0) { (decision.html()) }
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        let conditions =
            self.decisions.iter().flat_map(|decision| decision.conditions.iter().map(move |own| (decision, own)));
        let missing = conditions.filter(|(_, own)| own.reach == Reach::Missing).collect_vec();
        let item = |(decision, own): &(&Decision, &Condition)| {
            let line = if own.line > 0 { format!(", line {}", own.line) } else { String::new() };
            format!("{} in {}{line}", code(&own.text), code(&decision.name))
        };
        let heading = format!("{}: conditions without a pair", self.title());
        Vec::from_iter((!missing.is_empty()).then(|| markdown::list(&heading, missing.iter().map(item), missing.len())))
    }
}
