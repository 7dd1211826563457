//! Pairs of cells that plainly exclude each other, found in bulk.
//!
//! In a feature model, one option switches off a whole subtree, which makes millions of pairs impossible. Propagating
//! each cell once finds nearly all of them; mending would walk the subtree again for each pair. The same holds for a
//! chain of comparisons such as a < b < c.

use itertools::Itertools;

use super::{Oracle, Rules};
use crate::bits;
use crate::shape::{Cell, Shape};

/// In a smaller component, mending is quicker than building a solver, unless there are many rows to mend.
const FEWEST_LITERALS: usize = 96;
const MANY_ROWS: f64 = 1000.0;

/// By literal: the set of literals that no valid row has beside it, as far as is known. Empty if none are.
#[derive(Debug, Default)]
pub struct Conflicts(Vec<Vec<u64>>);

impl Conflicts {
    /// For arrays of about so many `rows`.
    pub fn new(rules: &Rules, oracle: &mut Oracle, rows: f64) -> Conflicts {
        let shape = &rules.shape;
        let component = |literal: usize| rules.component(shape.cell(literal).column());
        let sizes = (0..shape.literals()).counts_by(component);
        let is_large = |&literal: &usize| {
            rules.threatens(shape.cell(literal)) && (sizes[&component(literal)] >= FEWEST_LITERALS || rows >= MANY_ROWS)
        };
        let large = (0..shape.literals()).filter(is_large).collect_vec();
        if large.is_empty() {
            return Conflicts::default();
        }
        let mut sets = vec![Vec::new(); shape.literals()];
        for &literal in &large {
            for other in oracle.ruled_out(shape.cell(literal)).map(|cell| shape.literal(cell)) {
                // A column's own levels never meet.
                if shape.cell(other).column() != shape.cell(literal).column() {
                    for (own, excluded) in [(literal, other), (other, literal)] {
                        sets[own].resize(bits::words_for(shape.literals()), 0);
                        bits::insert(&mut sets[own], excluded);
                    }
                }
            }
        }
        Conflicts(sets)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, literal: usize) -> &[u64] {
        self.0.get(literal).map_or(&[], Vec::as_slice)
    }

    /// Whether a cell conflicts with any of a set of literals.
    #[inline]
    pub fn excludes(&self, shape: &Shape, cell: Cell, literals: &[u64]) -> bool {
        self.of(shape.literal(cell)).iter().zip(literals).any(|(excluded, held)| excluded & held != 0)
    }

    pub fn has(&self, shape: &Shape, left: Cell, right: Cell) -> bool {
        let excluded = self.of(shape.literal(left));
        !excluded.is_empty() && bits::has(excluded, shape.literal(right))
    }
}
