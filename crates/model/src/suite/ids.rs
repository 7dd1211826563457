//! Names for tests that survive reordering.

use std::collections::HashMap;

use fewest_logic::Value;
use itertools::Itertools;

use super::{PerPick, Suite};
use crate::Space;

impl Suite {
    /// Each test's id: a hash of its inputs as they are spelled, whatever the order of rows, columns and values.
    ///
    /// Results, and parameters that do not apply, are no inputs. Copies of a test get `-2`, `-3` and so on.
    pub fn ids(&self, space: &Space) -> Vec<String> {
        let parts = PerPick::new(space, self, |parameter, pick| {
            let (name, spelling) = (&parameter.name, pick.spelling(parameter));
            let is_input = !parameter.is_result && parameter.choices[usize::from(pick.level)].value != Value::Null;
            if is_input { format!("{}:{name}{}:{spelling}", name.len(), spelling.len()) } else { String::new() }
        });
        let by_name = (0..space.parameters.len()).sorted_by_key(|&at| &space.parameters[at].name).collect_vec();
        let inputs = |test| by_name.iter().filter_map(|&at| parts.get(test, at)).map(String::as_str).collect();
        test_ids((0..self.tests.len()).map(inputs))
    }
}

/// An id for each of some tests, given a text that only tests with the same inputs share.
pub fn test_ids(inputs: impl Iterator<Item = String>) -> Vec<String> {
    let mut copies = HashMap::new();
    let id = |inputs: String| {
        let id = blake3::hash(inputs.as_bytes()).to_hex()[..16].to_owned();
        let copy = *copies.entry(id.clone()).and_modify(|copy| *copy += 1).or_insert(1_usize);
        if copy == 1 { id } else { format!("{id}-{copy}") }
    };
    inputs.map(id).collect()
}
