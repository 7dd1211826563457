//! A plain table, such as of what is missing.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Drawing;
use crate::frame::scrolling;
use crate::markdown::{self, code, prose};
use crate::wording::{number, printable};

/// How many rows a list keeps.
const MOST_ROWS: usize = 1000;

/// Rows of text under headings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct List {
    /// Its heading.
    pub title: String,
    /// A sentence above the rows.
    pub note: String,
    /// The columns. The first says what a row is about.
    pub headings: Vec<String>,
    /// The first rows.
    pub rows: Vec<Vec<String>>,
    /// How many there are in all.
    pub total: u64,
    /// Whether the summary leaves it out.
    #[serde(rename = "aside")]
    pub is_aside: bool,
}

impl List {
    /// Keeps the first 1,000 of `rows`.
    pub fn new<const N: usize>(title: &str, headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> List {
        let mut all = rows.into_iter();
        let rows = all.by_ref().take(MOST_ROWS).map(Vec::from).collect_vec();
        let (total, headings) = ((rows.len() + all.count()) as u64, headings.map(str::to_owned).into());
        List { title: title.to_owned(), headings, rows, total, ..List::default() }
    }
}

impl Drawing for List {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn html(&self) -> Markup {
        let table = html! {
            table.list {
                thead { tr { @for heading in &self.headings { th scope="col" { (heading) } } } }
                tbody { @for row in &self.rows { tr { @for cell in row { td { (printable(cell)) } } } } }
            }
        };
        html! {
            @if !self.note.is_empty() { p.note { (self.note) } }
            (scrolling(&self.title, table))
            @if self.total > self.rows.len() as u64 {
                p.note { "These are the first " (number(self.rows.len() as u64)) " of " (number(self.total)) "." }
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        let item = |row: &Vec<String>| {
            let cells = self.headings.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
            let facts = cells.map(|(heading, cell)| format!(" · {}: {}", prose(heading), prose(cell))).join("");
            code(row.first().map_or("", String::as_str)) + &facts
        };
        Vec::from_iter(
            (!self.is_aside).then(|| markdown::list(&self.title, self.rows.iter().map(item), self.total as usize)),
        )
    }
}
