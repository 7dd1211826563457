//! What `gen` makes, and what it says about it.

use crate::{BROWSERS, Folder, uniform};

#[test]
fn every_example_gives_a_suite_that_passes_cover_and_check() {
    let folder = Folder::with_model("");
    for example in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap() {
        let example = example.unwrap();
        if example.path().is_dir() {
            continue;
        }
        let name = example.file_name().into_string().unwrap();
        std::fs::copy(example.path(), folder.path(&name)).unwrap();
        folder.ok(&format!("gen {name} --fast -o suite.tsv"));
        folder.ok(&format!("cover {name} suite.tsv"));
        folder.ok(&format!("check {name}"));
    }
}

#[test]
fn the_suite_goes_to_standard_output_and_one_closing_line_to_standard_error() {
    let ran = Folder::with_model(&uniform(4, 3)).ok("gen m.pict");
    assert!(ran.out.starts_with("p0\tp1\tp2\tp3\n"));
    assert_eq!((ran.tests(), ran.err.as_str()), (9, "9 tests cover all 54 pairs; no suite can be smaller\n"));
}

#[test]
fn a_suite_that_may_not_be_the_smallest_says_how_far_off_it_can_be() {
    let ran = Folder::with_model(&uniform(12, 6)).ok("gen m.pict --fast");
    let least = ran.err.split("; at least ").nth(1).and_then(|rest| rest.strip_suffix(" are needed\n")).unwrap();
    assert!((36..ran.tests()).contains(&least.parse().unwrap()), "{}", ran.err);
}

#[test]
fn every_strength_is_covered() {
    let folder = Folder::with_model(&uniform(7, 2));
    for strength in 1..=6 {
        let made = folder.ok(&format!("gen m.pict -t {strength} --fast -o suite.tsv"));
        let measured = folder.ok(&format!("cover m.pict suite.tsv -t {strength}"));
        made.says(measured.err.trim_end());
    }
}

#[test]
fn the_models_own_strength_counts_unless_a_flag_gives_one() {
    let folder = Folder::with_model("");
    folder.write("m.model", "3\n4\n2 2 2 2\n");
    folder.ok("gen m.model").says("all 32 triples");
    folder.ok("gen m.model -t 2").says("all 24 pairs");
}

#[test]
fn from_overrides_the_ending() {
    let folder = Folder::with_model("p cnf 2 2\n1 0\n-2 0\n");
    assert!(folder.ok("gen m.pict --from dimacs").out.ends_with("\n1\t0\n"));
}

#[test]
fn the_same_seed_gives_the_same_bytes_for_any_number_of_threads() {
    let folder = Folder::with_model(&(uniform(7, 3) + "[p0] <> 1 OR [p1] <> 2;\n[p2] <> [p5];"));
    let suite = |flags: &str| folder.ok(&format!("gen m.pict {flags}")).out;
    for budget in ["--fast", "--effort 1"] {
        let first = suite(&format!("{budget} --seed 5 -j 1"));
        for threads in [2, 7] {
            assert_eq!(suite(&format!("{budget} --seed 5 -j {threads}")), first);
        }
    }
    assert_ne!(suite("--seed 5"), suite("--seed 6"));
}

#[test]
fn a_time_limit_of_nothing_still_gives_a_complete_suite() {
    let folder = Folder::with_model(BROWSERS);
    folder.ok("gen m.pict --time 0 -o suite.tsv");
    folder.ok("cover m.pict suite.tsv");
}

#[test]
fn a_limit_on_tests_reports_the_share_that_cover_finds() {
    let folder = Folder::with_model(&uniform(4, 3));
    folder.ok("gen m.pict -n 4 -o suite.tsv").says("4 tests cover 24 of 54 pairs (44.4%); at least 9 are needed");
    assert_eq!(folder.exits(1, "cover m.pict suite.tsv --json").json()["covered"], 24);
    folder.ok("gen m.pict -n 40").says("9 tests cover all 54 pairs");
}

#[test]
fn a_locating_suite_passes_the_locating_check_and_a_smallest_covering_one_does_not() {
    let folder = Folder::with_model(&uniform(4, 3));
    folder.ok("gen m.pict --method locating -o locating.tsv").says("tell them apart");
    folder.ok("cover m.pict locating.tsv --method locating");
    folder.ok("gen m.pict --method locating -n 12").says("all 54 pairs, but -n is too few to tell them apart");
    folder.ok("gen m.pict -o covering.tsv");
    assert!(folder.exits(1, "cover m.pict covering.tsv --method locating").out.starts_with("confused: "));
}

#[test]
fn a_result_shows_what_is_forced_and_otherwise_a_question_mark() {
    let ran = Folder::with_model("a: 1, 2\n$r: yes, no\nIF [a] = 1 THEN [$r] = \"yes\";").ok("gen m.pict -t 1");
    assert!(ran.tests() == 2 && ran.out.contains("\n1\tyes\n") && ran.out.contains("\n2\t?\n"), "{}", ran.out);
}
