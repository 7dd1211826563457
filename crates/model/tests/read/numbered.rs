//! CASA and DIMACS.

use std::fs;

use fewest_model::read_model;

use super::{allowed, assert_refused, brief, declared, space};

#[test]
fn either_file_of_a_casa_pair_gives_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let (model, constraints) = (folder.path().join("a.model"), folder.path().join("a.constraints"));
    fs::write(&model, "2\n2\n2 3\n").unwrap();
    fs::write(&constraints, "2\n2\n- 0 + 4\n1\n-2\n").unwrap();
    let space = read_model(&model, None).unwrap().space;
    assert_eq!(declared(&space), "p0: 0 1; p1: 0 1 2");
    assert_eq!((allowed(&space).as_str(), space.strength), ("0 2, 1 1, 1 2", Some(2)));
    assert_eq!(read_model(&constraints, None).unwrap().space, space);

    fs::write(&constraints, "1\n1\n- 5\n").unwrap();
    assert_eq!(brief(&read_model(&model, None).unwrap_err().0[0]), "3:3 there is no value 5: the model has 5 values");
}

#[test]
fn casa_counts_must_match() {
    assert_refused("2\n3\n2 2", "the file ends before");
    assert_refused("2\n1\n2 2", "more parameters than the file announces");
    assert_refused("2\n1\n99999999999", "the limit is");
}

#[test]
fn dimacs_clauses_may_span_lines() {
    assert_eq!(allowed(&space("c note\np cnf 2 2\n1\n-2 0 -1 2 0\n%\n0\n")), "0 0, 1 1");
}

#[test]
fn repeats_in_dimacs_change_neither_meaning_nor_numbering() {
    let space = space("p cnf 2 3\n1 2 1 0\n2 1 0\n-1 0");
    assert_eq!((allowed(&space).as_str(), space.constraints[2].origin.line), ("0 1", 4));
}

#[test]
fn dimacs_names_come_from_comments_where_they_are_unique() {
    let space = space("c 1 KILL bool\nc 2 same\nc 3 same\nc 4$ x5\nc 6 two words\np cnf 6 0");
    let names: Vec<_> = space.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    assert_eq!(names, ["KILL", "x2", "x3", "x5", "x5_", "two words"]);
}

#[test]
fn dimacs_counts_must_match() {
    assert_refused("p cnf 2 1\n1 3 0", "2:3 the file announces only 2 variables");
    assert_refused("p cnf 2 2\n1 2 0", "announces 2 clauses, but has 1");
    assert_refused("p cnf 4000000000 0", "the limit is");
}
