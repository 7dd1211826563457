//! Turns the objects that tests cover into the columns of a matrix.
//!
//! The engine's time grows with the runs of consecutive columns. Whole numbers, such as those of lines, therefore keep
//! their order, and need no dict. Other objects follow them as they come.

use fewest::rank::{Matrix, Run};
use itertools::Itertools;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyIterator};

use crate::arguments::Object;

/// A whole number below this is its own id, and other objects get those above.
const WHOLE: u32 = 1 << 31;

/// The rows of a matrix in the making, as runs of ids.
pub struct Elements<'py> {
    ids: Bound<'py, PyDict>,
    last_id: u32,
    rows: Matrix,
}

impl<'py> Elements<'py> {
    pub fn new(py: Python<'py>) -> Elements<'py> {
        Elements { ids: PyDict::new(py), last_id: WHOLE, rows: Matrix::default() }
    }

    pub fn add_row(&mut self, elements: Bound<'py, PyIterator>) -> PyResult<()> {
        let mut runs: Vec<Run> = Vec::new();
        for element in elements {
            let id = self.id(element?)?;
            match runs.last_mut() {
                Some(last) if last.end == id => last.end += 1,
                _ => runs.push(id..id + 1),
            }
        }
        self.rows.push(runs);
        Ok(())
    }

    /// The matrix without empty columns, and for each column whether it is among `marked`.
    pub fn finish(mut self, marked: Option<Bound<'py, PyIterator>>) -> PyResult<(Matrix, Option<Vec<bool>>)> {
        let rows = std::mem::take(&mut self.rows);
        let wholes = (0..rows.rows()).flat_map(|row| rows.runs(row)).filter(|run| run.start < WHOLE);
        let mut used = Matrix::default();
        used.push(wholes.cloned().chain(std::iter::once(WHOLE + 1..self.last_id + 1)));
        let used = used.runs(0);
        let ends = used.iter().scan(0, |sum, run| Some(*sum + run.end - run.start).inspect(|&end| *sum = end));
        let ends = ends.collect_vec();
        let column = |id: u32| {
            let at = used.partition_point(|run| run.end <= id);
            used.get(at).filter(|run| run.start <= id).map(|run| ends[at] - (run.end - id))
        };
        let moved = |run: &Run| column(run.start).map(|start| start..start + (run.end - run.start));
        let mut matrix = Matrix::default();
        (0..rows.rows()).for_each(|row| matrix.push(rows.runs(row).iter().filter_map(moved)));

        let Some(marked) = marked else { return Ok((matrix, None)) };
        let mut marks = vec![false; matrix.columns()];
        for element in marked {
            column(self.id(element?)?).into_iter().for_each(|column| marks[column as usize] = true);
        }
        Ok((matrix, Some(marks)))
    }

    /// Objects share an id just if they would share a key in a dict.
    fn id(&mut self, element: Object<'py>) -> PyResult<u32> {
        let whole = |number: isize| u32::try_from(number).ok().filter(|&own| own < WHOLE);
        if element.is_exact_instance_of::<PyInt>()
            && let Some(id) = element.extract().ok().and_then(whole)
        {
            return Ok(id);
        }
        if let Some(id) = self.ids.get_item(&element)? {
            return id.extract();
        }
        // What equals a whole number, as 1.0 does, has it for its hash.
        let id = match whole(element.hash()?) {
            Some(number) if element.eq(number)? => number,
            _ => {
                self.last_id += 1;
                self.last_id
            }
        };
        self.ids.set_item(element, id).map(|()| id)
    }
}
