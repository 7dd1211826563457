//! A map of a table's inputs. With more than two axes, rows and columns are divided again, as in a Karnaugh map.

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::frame::scrolling;
use crate::wording::{cut, printable};

const MOST_COLUMNS: usize = 14;

/// Which rules match where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// What the table tests, each with a text for each of its stretches.
    pub axes: Vec<(String, Vec<String>)>,
    /// With the last axis changing fastest; `None` where no inputs are known.
    pub cells: Vec<Option<MapCell>>,
}

/// Inputs that match the same rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MapCell {
    /// Those rules, counted from 1.
    pub rules: Vec<usize>,
    /// Whether that is a fault.
    #[serde(rename = "fault")]
    pub is_fault: bool,
    /// Such inputs.
    pub example: String,
}

type Axes<'m> = &'m [(String, Vec<String>)];

fn size(axes: Axes) -> usize {
    axes.iter().fold(1, |size, axis| size.saturating_mul(axis.1.len()))
}

/// The heading of the first of `axes` that starts at this row or column, if one does, with how many it spans.
fn heading(axes: Axes, at: usize) -> Option<(String, usize)> {
    let (labels, span) = (&axes[0].1, size(&axes[1..]));
    at.is_multiple_of(span).then(|| (printable(&labels[at / span % labels.len()]), span))
}

impl Map {
    pub(super) fn html(&self) -> Markup {
        if self.cells.is_empty() || size(&self.axes) != self.cells.len() {
            return html! {};
        }
        let split = (0..self.axes.len()).find(|&at| size(&self.axes[at..]) <= MOST_COLUMNS).unwrap_or(self.axes.len());
        let (down, across) = self.axes.split_at(split.max(usize::from(self.axes.len() > 1)));
        let table = html! {
            table.regions {
                thead {
                    @for (at, (name, _)) in across.iter().enumerate() {
                        tr {
                            th.name colspan=(down.len().max(1)) { (printable(name)) " →" }
                            @for (label, span) in (0..size(across)).filter_map(|column| heading(&across[at..], column)) {
                                th scope="col" colspan=(span) { (label) }
                            }
                        }
                    }
                    tr { @for (name, _) in down { th.name scope="col" { (printable(name)) " ↓" } } }
                }
                tbody {
                    @for (row, cells) in self.cells.chunks(size(across)).enumerate() {
                        tr {
                            @if down.is_empty() { th {} }
                            @for (label, span) in (0..down.len()).filter_map(|at| heading(&down[at..], row)) {
                                th scope="row" rowspan=(span) { (label) }
                            }
                            @for own in cells { (cell(own.as_ref())) }
                        }
                    }
                }
            }
        };
        html! {
            p.note {
                "The rules that match, for all inputs. Red is a fault, and no inputs were found for a hatched cell."
            }
            (scrolling("Map of the inputs", table))
        }
    }
}

fn cell(cell: Option<&MapCell>) -> Markup {
    let Some(MapCell { rules, is_fault, example }) = cell else { return html! { td.barred {} } };
    html! {
        td.met[!rules.is_empty() && !is_fault].several[rules.len() > 1].fault[*is_fault]
            title={ "As for " (printable(example)) } {
            (if rules.is_empty() { "gap".to_owned() } else { cut(&rules.iter().join(", "), 16) })
        }
    }
}
