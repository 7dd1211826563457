//! How the evidence is laid out for one technique: equal columns and rows merged, and zeros stored only if need be.

use std::borrow::Cow;

use fewest_model::Diagnostic;
use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

use super::plan::{Plan, Role};
use super::values::{Domain, Store};
use crate::Matrix;
use crate::matrix::{first_equals, scrambled};

/// The most cells of a matrix whose zeros are stored too.
const MOST_DENSE_CELLS: usize = 50_000_000;

impl Plan<'_> {
    /// Lets one column stand for all that equal it in every input, if that saves a quarter of them.
    pub fn merge_columns(&mut self, domain: usize) {
        let matrix = &self.domains[domain].matrix;
        let inputs = (0..self.slots.len()).filter(|&slot| self.slots[slot].domain == Some(domain)).collect_vec();
        let cells = || (0..self.tests).flat_map(|test| matrix.ones(test).map(move |column| (test, column)));
        let mut prints = matrix.fingerprints();
        for &slot in &inputs {
            let mut mix = |column: usize, place: usize, value: &f64| {
                prints[column] =
                    prints[column].wrapping_add(scrambled(value.to_bits(), (place * 1024 + slot + 1) as u64));
            };
            match &self.stores[slot] {
                Store::PerColumn(values) => values.iter().enumerate().for_each(|(column, value)| mix(column, 0, value)),
                Store::PerCell(values) => {
                    cells().zip(values).for_each(|((test, column), value)| mix(column, test, value))
                }
                _ => {}
            }
        }
        let mut weights = vec![0; prints.len()];
        first_equals(&prints).into_iter().for_each(|first| weights[first as usize] += 1);
        let stays = |column: usize| weights[column] > 0;
        if (0..weights.len()).filter(|&column| stays(column)).count() * 4 > weights.len() * 3 {
            return;
        }
        for slot in inputs {
            match &mut self.stores[slot] {
                Store::PerColumn(values) => retain(values, (0..weights.len()).map(stays)),
                Store::PerCell(values) => retain(values, cells().map(|(_, column)| stays(column))),
                _ => {}
            }
        }
        let merged = Domain::new(Cow::Owned(matrix.with_columns(stays)));
        weights.retain(|&weight| weight > 0);
        self.domains[domain] = Domain { weights: Some(weights), elements: self.domains[domain].elements, ..merged };
    }

    /// Whether a test's value of some group or vector can depend on the columns that it does not cover.
    pub fn needs_zeros(&self, domain: usize) -> bool {
        let states = self.states.iter().filter(|state| self.is_cell(state.slot));
        let mut states = states.filter(|state| self.slots[state.slot].domain == Some(domain));
        let mut groups = self.groups().filter(|group| group.domain == domain && self.slots[group.slot].by_test);
        states.any(|state| !self.is_sparse(&state.start) || !self.is_sparse(&state.next))
            || groups.any(|group| !self.is_sparse(&group.term))
    }

    pub fn store_zeros(&mut self, domain: usize) -> Result<(), Diagnostic> {
        let own = &mut self.domains[domain];
        let columns = own.matrix.columns();
        if self.tests * columns > MOST_DENSE_CELLS {
            let message = format!(
                "this technique needs a value for each of {} tests and {columns} elements, covered or not; \
                 the limit is {MOST_DENSE_CELLS} values",
                self.tests
            );
            return Err(Diagnostic::error(message).with_help("multiply each group's `combine` by `covered`"));
        }
        for (slot, store) in self.slots.iter().zip(&mut self.stores) {
            if slot.domain == Some(domain) && matches!(store, Store::Ones | Store::PerCell(_)) {
                let mut dense = vec![0.0; self.tests * columns];
                let cells = (0..self.tests).flat_map(|test| own.matrix.ones(test).map(move |at| test * columns + at));
                cells.zip(store.numbers().iter().cycle()).for_each(|(cell, value)| dense[cell] = *value);
                *store = Store::PerCell(dense);
            }
        }
        let mut full = Matrix::new(0, columns);
        (0..self.tests).for_each(|_| full.push(own.all()));
        (own.offsets, own.matrix) = (full.offsets(), Cow::Owned(full));
        Ok(())
    }

    /// For each test, the next that equals it in every input. It will have the same award until the first is picked.
    pub fn next_equals(&self) -> Vec<Option<u32>> {
        let inputs = self.slots.iter().zip(&self.stores).filter(|(slot, _)| slot.role == Role::Input && slot.by_test);
        let inputs = inputs.filter(|(_, store)| !matches!(store, Store::Ones)).collect_vec();
        let mut latest = HashMap::with_capacity(self.tests);
        let mut next = vec![None; self.tests];
        for test in (0..self.tests).rev() {
            let values = inputs.iter().flat_map(|(slot, store)| {
                &store.numbers()[slot.domain.map_or(test..test + 1, |domain| self.domains[domain].row(test).cells)]
            });
            let rows = self.domains.iter().map(|domain| domain.matrix.runs(test)).collect_vec();
            next[test] = latest.insert((rows, values.map(|value| value.to_bits()).collect_vec()), test as u32);
        }
        next
    }
}

fn retain(values: &mut Vec<f64>, mut stays: impl Iterator<Item = bool>) {
    values.retain(|_| stays.next() == Some(true));
}
