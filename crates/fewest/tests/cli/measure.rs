//! `cover` and `check`.

use serde_json::json;

use crate::{Folder, uniform};

const MODEL: &str = "os: linux, mac\nbits: 32, 64\nIF [os] = \"mac\" THEN [bits] = 64;\n";

#[test]
fn a_complete_suite_passes_in_any_column_order_and_case() {
    let folder = Folder::with_model(MODEL);
    folder.write("s.csv", "Our tests\nBITS;Os\n32;Linux\n64,0;linux\n64;MAC\n");
    let ran = folder.ok("cover m.pict s.csv");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("", "3 tests cover all 3 pairs\n"));
}

#[test]
fn cover_lists_what_is_missing_and_why_a_test_is_invalid() {
    let folder = Folder::with_model(MODEL);
    folder.write("s.csv", "os,bits\nlinux,32\nmac,32\nlinx,64\nmac,64\n");
    let ran = folder.exits(1, "cover m.pict s.csv");
    let lines = [
        "invalid: test 2 (s.csv:3) is forbidden by",
        "  line 3: IF [os] = \"mac\" THEN [bits] = 64;",
        "invalid: test 3 (s.csv:4) holds a value that the model does not have",
        "missing: os=linux, bits=64",
    ];
    assert_eq!(ran.out.lines().collect::<Vec<_>>(), lines);
    ran.says("s.csv:4:1: `os` has no value `linx`; did you mean `linux`?");
    ran.says("4 tests cover 2 of 3 pairs (66.6%); 2 invalid tests");

    let expected = json!({"version": 1, "strength": 2, "tests": 4, "required": 3, "covered": 2, "invalid": [2, 3],
                          "missing": [{"os": "linux", "bits": 64}]});
    assert_eq!(folder.exits(1, "cover m.pict s.csv --json").json(), expected);
}

#[test]
fn an_invalid_test_fails_a_suite_that_covers_everything() {
    let folder = Folder::with_model(MODEL);
    folder.write("s.csv", "os,bits\nlinux,32\nlinux,64\nmac,64\nmac,32\n");
    folder.exits(1, "cover m.pict s.csv").says("all 3 pairs; 1 invalid test");
}

#[test]
fn a_thousand_missing_combinations_are_listed_unless_all_are_asked_for() {
    let folder = Folder::with_model(&uniform(2, 40));
    folder.write("s.csv", "p0,p1\n");
    let listed = |flags: &str| folder.exits(1, &format!("cover m.pict s.csv {flags}")).json()["missing"].clone();
    assert_eq!(listed("--json").as_array().unwrap().len(), 1000);
    assert_eq!(listed("--json --all").as_array().unwrap().len(), 1600);
}

#[test]
fn check_passes_a_sound_model() {
    let ran = Folder::with_model(MODEL).ok("check m.pict --json");
    assert_eq!(ran.json(), json!({"version": 1, "findings": []}));
}

#[test]
fn check_names_dead_values_and_contradictions_with_their_constraints() {
    let folder = Folder::with_model(&format!("{MODEL}[bits] = 32;"));
    let findings = folder.exits(1, "check m.pict --json").json()["findings"].clone();
    assert_eq!(findings[0], json!({"kind": "dead-value", "rules": [1, 2], "lines": [3, 4], "witness": {"os": "mac"}}));
    assert!(
        folder.exits(1, "check m.pict").out.contains("dead value: bits=64 is ruled out by\n  line 4: [bits] = 32;")
    );

    folder.write("m.pict", &format!("{MODEL}[bits] = 32;\n[os] = \"mac\";"));
    let expected = json!([{"kind": "contradiction", "rules": [1, 2, 3], "lines": [3, 4, 5], "witness": {}}]);
    assert_eq!(folder.exits(1, "check m.pict --json").json()["findings"], expected);
}
