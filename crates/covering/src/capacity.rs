//! Refuses jobs that cannot fit in memory, before any work is done.

use fewest_model::Space;

use crate::combinations::Size;
use crate::job::Job;
use crate::request::{GenerateError, Method, Options};
use crate::search::locating;

/// The most that the books of one search may take. A fixed figure keeps results the same on all but small machines.
const MOST_SEARCH_BYTES: f64 = 600e6;

/// The combinations of all jobs, and about how many bytes it takes to build their arrays.
fn estimate(jobs: &[Job], method: Method) -> (f64, f64) {
    jobs.iter().fold((0.0, 0.0), |(combinations, bytes), job| {
        let (shape, size) = (job.shape(), Size::of(job.shape(), &job.blocks));
        let strength = job.blocks.iter().map(|block| block.strength).max().unwrap_or(0) as f64;
        // A greedy array has a few times as many rows as its largest set has combinations.
        let rows = size.largest_set * (size.combinations / size.largest_set.max(1.0)).max(1.0).log10().max(1.0);
        let literal_sets = if job.rules.conditions.is_empty() { 4.0 } else { 5.0 };
        let row_bytes = 300.0 + 16.0 * shape.columns() as f64 + literal_sets * shape.literals() as f64 / 8.0;
        // The stems of one column also hold the ranks of a word of rows.
        let stem_bytes = 48.0 + (8.0 + 300.0 / shape.columns() as f64) * strength;
        let table = 16.0 * size.words + stem_bytes * size.stems;
        let signatures =
            if method == Method::Locating { locating::BYTES_PER_COMBINATION * size.combinations } else { 0.0 };
        (combinations + size.combinations, bytes + table + signatures + rows * row_bytes)
    })
}

/// The bytes that are left for the books of one search.
pub fn admit(space: &Space, jobs: &[Job], options: &Options) -> Result<u64, GenerateError> {
    let (memory, (combinations, bytes)) = (options.memory as f64, estimate(jobs, options.method));
    if bytes > memory {
        let fits = |&strength: &usize| estimate(&Job::all(space, strength), options.method).1 <= memory;
        let fitting_strength = (1..options.strength).take_while(fits).last();
        return Err(GenerateError::TooLarge { combinations, bytes, fitting_strength });
    }
    Ok(MOST_SEARCH_BYTES.min((memory - bytes) / 4.0) as u64)
}
