//! Rust code with tests.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::index::sample;

use super::random;

/// A library of functions with a branch each, and of tests that each call a tenth of them.
pub fn library(seed: u64, functions: usize, tests: usize) -> String {
    let random = &mut random(seed);
    let function = |at| {
        format!("pub fn f{at}(x: u32) -> u32 {{\n    if x > {} {{\n        return 1;\n    }}\n    2\n}}\n", at % 9)
    };
    let test = |at| {
        let called = sample(random, functions, functions.div_ceil(10)).iter().map(|own| format!("f{own}")).join(", ");
        let argument = random.random_range(0..10);
        format!("#[test]\nfn t{at}() {{\n    assert!([{called}].iter().all(|f| f({argument}) > 0));\n}}\n")
    };
    (0..functions).map(function).chain((0..tests).map(test)).collect()
}
