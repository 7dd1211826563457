//! The grid of pairs. Its script draws a window of it, so that the size of the model does not matter.

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Drawing;
use crate::Reach;
use crate::frame::data;
use crate::wording::{number, printable};

const MOST_VALUES: usize = 1000;

/// The cells of pairs that no test holds.
const NOT_OWED: i64 = 0;
const MISSING: i64 = -1;

/// For each pair of values, the first test that holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pairs {
    /// The names of the parameters that the grid has, each with its values.
    parameters: Vec<(String, Vec<String>)>,
    /// How many more parameters the model has.
    left_out: usize,
    /// Values are numbered through all parameters. Each has a cell for each of an earlier one: a test from 1, 0 or -1.
    cells: Vec<Vec<i64>>,
}

impl Pairs {
    /// A grid in which no pair is owed yet. It takes as many of the parameters as have 1,000 values.
    pub fn new(all: Vec<(String, Vec<String>)>) -> Pairs {
        let mut pairs = Pairs { left_out: all.len(), ..Pairs::default() };
        for (name, values) in all {
            let (start, end) = (pairs.cells.len(), pairs.cells.len() + values.len());
            if end > MOST_VALUES {
                break;
            }
            pairs.cells.extend((start..end).map(|_| vec![NOT_OWED; start]));
            pairs.parameters.push((printable(&name), values.iter().map(|own| printable(own)).collect()));
            pairs.left_out -= 1;
        }
        pairs
    }

    /// Notes what became of two values, which are numbered through all parameters.
    pub fn set(&mut self, [one, other]: [usize; 2], reach: Reach) {
        let Some(cell) = self.cells.get_mut(one.max(other)).and_then(|row| row.get_mut(one.min(other))) else { return };
        *cell = match reach {
            Reach::After(tests) => tests as i64,
            Reach::Missing | Reach::Undecided => MISSING,
            _ => NOT_OWED,
        };
    }
}

impl Drawing for Pairs {
    fn title(&self) -> String {
        "Pairs".to_owned()
    }

    fn is_empty(&self) -> bool {
        self.cells.iter().flatten().all(|&cell| cell == NOT_OWED)
    }

    fn html(&self) -> Markup {
        html! {
            p.note {
                "Each cell has the first test that holds its two values. Arrow keys move, and Enter lists its tests."
                @if self.left_out > 0 { " The last " (number(self.left_out as u64)) " parameters are left out." }
            }
            noscript { p.warning { "The grid needs scripts." } }
            .panel.pairs.scripted {
                .window { table role="grid" aria-label="Pairs" {} }
                .overview hidden {
                    .map { canvas role="img" aria-label="All pairs at a glance; a click moves the grid" {} i {} }
                    label { "Rows from " select {} }
                    label { "Columns from " select {} }
                }
                p.reading aria-live="polite" {}
                ul.legend {
                    li { i.swatch.met {} "covered" }
                    li { i.swatch.late {} "only after the stop" }
                    li { i.swatch.missing { "×" } "missing" }
                    li { i.swatch.barred {} "impossible or not owed" }
                }
                (data(self))
            }
        }
    }
}
