//! Finds the same test under the names that different tools give it.
//!
//! `tests/test_a.py::TestB::test_c`, `tests.test_a.TestB.test_c`, `TestB#test_c` and `tests_test_a_TestB_test_c` can all
//! be one test. Looser rules apply only to the names that stricter ones leave, and only where just one name fits.

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

use crate::Names;

/// For each of `names`, the one of `known` that is the same test. No two get the same.
pub(crate) fn same(names: &Names, known: &Names) -> Vec<Option<usize>> {
    let mut found = names.iter().map(|name| known.get_index_of(name)).collect_vec();
    for (split, may_be_shorter) in [(segments as Splitter, false), (segments, true), (words, false), (words, true)] {
        let mut is_free = vec![true; known.len()];
        found.iter().flatten().for_each(|&other| is_free[other] = false);
        if !found.contains(&None) || !is_free.contains(&true) {
            break;
        }
        let own = (0..names.len()).filter(|&at| found[at].is_none()).map(|at| (at, split(&names[at]))).collect_vec();
        let others = (0..known.len()).filter(|&at| is_free[at]).map(|at| (at, split(&known[at]))).collect_vec();
        let mut pairs = endings(&own, &others, may_be_shorter);
        if may_be_shorter {
            pairs.extend(endings(&others, &own, true).into_iter().map(|(other, own)| (own, other)));
        }
        let pairs = pairs.into_iter().unique().collect_vec();
        let (of_own, of_other) = (pairs.iter().counts_by(|pair| pair.0), pairs.iter().counts_by(|pair| pair.1));
        for (own, other) in pairs.into_iter().filter(|(own, other)| of_own[own] == 1 && of_other[other] == 1) {
            found[own] = Some(other);
        }
    }
    found
}

/// As [`same`], but a test that is not known itself gets the function, class or file that it is part of.
pub(crate) fn same_or_enclosing(names: &Names, known: &Names) -> Vec<Option<usize>> {
    let mut found = same(names, known);
    let mut is_taken = vec![false; known.len()];
    found.iter().flatten().for_each(|&other| is_taken[other] = true);
    if !is_taken.contains(&false) {
        return found;
    }
    let mut enclosing = names.iter().map(|name| Some(name.as_str())).collect_vec();
    for _ in 0..3 {
        enclosing
            .iter_mut()
            .zip(&found)
            .for_each(|(name, found)| *name = name.filter(|_| found.is_none()).and_then(parent));
        let parents: Names = enclosing.iter().flatten().map(|&name| name.to_owned()).collect();
        let of_parent = same(&parents, known);
        for (found, parent) in found.iter_mut().zip(&enclosing) {
            *found = found.or_else(|| of_parent[parents.get_index_of((*parent)?)?].filter(|&other| !is_taken[other]));
        }
    }
    found
}

type Splitter = for<'a> fn(&'a str) -> Vec<&'a str>;

const SEPARATORS: [char; 7] = [':', '/', '\\', '.', '#', ' ', '$'];

/// A name without its arguments, and those.
fn split_arguments(name: &str) -> (&str, &str) {
    let name = name.strip_suffix("()").unwrap_or(name);
    name.split_at(name.find(['[', '(']).unwrap_or(name.len()))
}

fn parent(name: &str) -> Option<&str> {
    match split_arguments(name) {
        (path, "") => Some(path.rsplit_once(SEPARATORS)?.0.trim_end_matches(SEPARATORS)),
        (path, _) => Some(path),
    }
}

/// The modules, classes and function of a name. The arguments stay with the last.
fn segments(name: &str) -> Vec<&str> {
    let (path, arguments) = split_arguments(name);
    let last = path.rfind(SEPARATORS).map_or(0, |at| at + 1);
    let all = path[..last].split(SEPARATORS).chain([&name[last..path.len() + arguments.len()]]);
    all.filter(|segment| !segment.is_empty() && *segment != "py").collect()
}

/// What is left of a name when a tool has replaced its other characters, as lcov and file names do.
fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != "py").collect()
}

/// The pairs in which the first equals the second or, if allowed, an end of it. At most two for each first.
fn endings(short: &[(usize, Vec<&str>)], long: &[(usize, Vec<&str>)], may_be_shorter: bool) -> Vec<(usize, usize)> {
    const MOST_LEFT_OUT: usize = 24;
    let mut ends: HashMap<&[&str], Vec<usize>> = HashMap::new();
    for (at, parts) in long {
        for skipped in 0..parts.len().min(if may_be_shorter { MOST_LEFT_OUT } else { 1 }) {
            ends.entry(&parts[skipped..]).or_default().push(*at);
        }
    }
    // A bare number is too little to go by.
    let is_telling = |parts: &[&str]| !may_be_shorter || parts.iter().any(|part| part.contains(char::is_alphabetic));
    let fitting = |parts: &[&str]| {
        ends.get(parts).filter(|_| is_telling(parts)).into_iter().flatten().take(2).copied().collect_vec()
    };
    short.iter().flat_map(|(own, parts)| fitting(parts).into_iter().map(move |other| (*own, other))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(names: &[&str], known: &[&str]) -> Vec<Option<usize>> {
        let set = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        same_or_enclosing(&set(names), &set(known))
    }

    #[test]
    fn tools_spell_one_test_in_many_ways() {
        let known = [
            "tests/test_a.py::TestB::test_c[1.5-a]",
            "tests/test_a.py::TestB::test_c[1.5+a]",
            "TestParse",
            "org_x_Y_adds",
        ];
        let names = [
            "tests.test_a.TestB.test_c[1.5+a]",
            "test_a.TestB.test_c[1.5-a]",
            "example.com/m.TestParse",
            "org.x.Y#adds()",
        ];
        assert_eq!(found(&names, &known), [Some(1), Some(0), Some(2), Some(3)]);
    }

    #[test]
    fn a_name_that_fits_two_tests_is_neither() {
        assert_eq!(found(&["test_x"], &["a.py::test_x", "b.py::test_x"]), [None]);
        assert_eq!(found(&["b.py::test_x", "7"], &["a.py::test_x", "case_7"]), [None, None]);
    }

    #[test]
    fn a_test_belongs_to_its_class_unless_that_is_a_test_itself() {
        assert_eq!(found(&["org.Y.adds", "org.Y.drops[2]", "org.Z.adds"], &["org.Y"]), [Some(0), Some(0), None]);
        assert_eq!(found(&["TestA", "TestA/sub"], &["TestA"]), [Some(0), None]);
    }
}
