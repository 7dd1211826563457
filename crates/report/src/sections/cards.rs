//! Causes, failures and faults, each with what shows it.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Drawing;
use super::excerpt::{excerpt, is_diff};
use crate::markdown::{MOST_ITEMS, code, fenced, prose};
use crate::wording::{cut, number, printable};
use crate::{Sounds, Tone};

/// How many cards a section keeps.
const MOST_CARDS: usize = 100;

/// A test of a large model has more values than a heading can hold.
const MOST_VALUES: usize = 24;
const MOST_CHARACTERS: usize = 400;

/// Cards under one heading.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cards {
    /// The heading.
    pub title: String,
    /// A sentence above the cards.
    pub note: String,
    /// The first cards.
    pub cards: Vec<Card>,
    /// How many there are in all.
    pub total: usize,
}

/// One finding. Whatever is empty is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    /// What it is, such as `Cause 1` or `gap`.
    pub label: String,
    /// How grave it is.
    pub tone: Tone,
    /// Its heading in words.
    pub title: String,
    /// Names and values that follow those words.
    pub values: Vec<(String, String)>,
    /// What happens.
    pub summary: String,
    /// Further facts, each with a label.
    pub facts: Vec<(String, String)>,
    /// A few lines of output, or a diff.
    pub excerpt: String,
    /// Longer texts, each folded under a heading.
    pub outputs: Vec<(String, String)>,
    /// Lines for a shell, each with a label.
    pub commands: Vec<(String, String)>,
    /// A remark on those lines.
    pub note: String,
    /// The words on a button, and the filter that it gives the table of tests.
    pub filter: Option<(String, String)>,
    /// What a plugin put out.
    pub sounds: Option<Sounds>,
}

impl Cards {
    /// Keeps the first 100 of `cards`.
    pub fn new(title: &str, cards: impl IntoIterator<Item = Card>) -> Cards {
        let mut all = cards.into_iter();
        let cards = all.by_ref().take(MOST_CARDS).collect_vec();
        Cards { title: title.to_owned(), note: String::new(), total: cards.len() + all.count(), cards }
    }
}

impl Card {
    /// Adds a fact, unless it is empty.
    pub fn add_fact(&mut self, label: &str, text: String) {
        self.facts.extend((!text.is_empty()).then(|| (label.to_owned(), text)));
    }

    fn html(&self) -> Markup {
        html! {
            article.card .(self.tone.class()) {
                h3 {
                    span.tag { (self.label) } " "
                    @if !self.title.is_empty() { span { (printable(&self.title)) } " " }
                    @for (name, value) in self.values.iter().take(MOST_VALUES) {
                        code.setting { span { (printable(name)) "=" } (cut(&printable(value), MOST_CHARACTERS)) } " "
                    }
                    @if self.values.len() > MOST_VALUES {
                        span.note { "and " (self.values.len() - MOST_VALUES) " more" }
                    }
                }
                @if !self.summary.is_empty() || self.filter.is_some() {
                    p {
                        (printable(&self.summary)) " "
                        @if let Some((words, filter)) = &self.filter {
                            button.link.scripted type="button" data-filter=(filter) { (words) }
                        }
                    }
                }
                @if !self.facts.is_empty() {
                    dl { @for (label, text) in &self.facts { dt { (label) } dd { code { (printable(text)) } } } }
                }
                @if !self.excerpt.is_empty() { (excerpt(&self.excerpt)) }
                @if let Some(sounds) = &self.sounds { (sounds.html()) }
                @for (label, line) in &self.commands {
                    .command {
                        span { (label) } code { (line) }
                        button.scripted type="button" data-copy aria-live="polite" { "Copy" }
                    }
                }
                @if !self.note.is_empty() { p.note { (self.note) } }
                @for (heading, text) in &self.outputs { details { summary { (printable(heading)) } (excerpt(text)) } }
            }
        }
    }

    fn markdown(&self) -> String {
        let values = self.values.iter().map(|(name, value)| format!("{name}={value}")).join(", ");
        let parts = [prose(&self.title), if values.is_empty() { values } else { code(&values) }];
        let mut text = format!("- **{}:** {}", prose(self.label.trim()), parts.join(" ").trim());
        text.extend((!self.summary.is_empty()).then(|| format!(" · {}", prose(self.summary.trim_end_matches('.')))));
        text.extend(self.facts.iter().take(MOST_ITEMS).map(|own| format!(" · {} {}", prose(&own.0), code(&own.1))));
        let language = if is_diff(&self.excerpt) { "diff" } else { "text" };
        let excerpt = (!self.excerpt.is_empty()).then(|| fenced(language, &self.excerpt));
        let blocks = excerpt.into_iter().chain(self.commands.first().map(|(_, line)| fenced("sh", line)));
        let blocks = blocks.chain((!self.note.is_empty()).then(|| format!("({})", prose(&self.note))));
        blocks.fold(text, |text, block| format!("{text}\n  {}", block.replace('\n', "\n  ")))
    }
}

impl Drawing for Cards {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn is_empty(&self) -> bool {
        self.cards.is_empty()
    }

    fn html(&self) -> Markup {
        html! {
            @if !self.note.is_empty() { p.note { (printable(&self.note)) } }
            @for card in &self.cards { (card.html()) }
            @if self.total > self.cards.len() {
                p.note { "These are the first " (self.cards.len()) " of " (number(self.total as u64)) "." }
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        let shown = self.cards.iter().take(MOST_ITEMS).map(Card::markdown).collect_vec();
        let more =
            (self.total > shown.len()).then(|| format!("- and {} more", number((self.total - shown.len()) as u64)));
        [format!("#### {}", prose(&self.title))].into_iter().chain(shown).chain(more).collect()
    }
}
