//! Decision tables.

use super::Folder;

fn with_examples() -> Folder {
    let folder = Folder::with_model("");
    folder.write("dt2.csv", include_str!("../../../../examples/tables/dt2.csv"));
    folder.write("banded.csv", include_str!("../../../../examples/tables/dt2-banded.csv"));
    folder.write("hire.dmn", include_str!("../../../../examples/tables/car-hire.dmn"));
    folder
}

#[test]
fn a_suite_in_any_format_covers_its_table() {
    let folder = with_examples();
    assert_eq!(folder.ok("gen banded.csv").says("no suite can be smaller").tests(), 8);
    for ending in ["tsv", "csv", "json", "md", "xlsx", "xml"] {
        folder.ok(&format!("gen hire.dmn --boundaries -o s.{ending}"));
        folder.ok(&format!("cover hire.dmn s.{ending} --boundaries"));
    }
    folder.write("s.csv", "hours,rate,regular_pay\n10,10,100\n50,10,1\n");
    let json = folder.exits(1, "cover banded.csv s.csv --json").json();
    assert_eq!(format!("{} {} {}", json["required"], json["covered"], json["invalid"]), "8 1 [2]");
}

#[test]
fn the_overlaps_of_the_papers_table_are_found() {
    let folder = with_examples();
    let json = folder.exits(1, "check dt2.csv --json").json();
    let overlaps = json["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "overlap");
    let rules: Vec<String> = overlaps.map(|finding| finding["rules"].to_string()).collect();
    assert_eq!(rules.join(""), "[4,5][4,6][4,7][4,8][5,6][5,7][5,8][6,7][6,8][7,8]");
    folder.ok("check banded.csv");
}

#[test]
fn sampling_stops_when_all_rules_are_hit_or_at_the_cap() {
    let folder = with_examples();
    let ran = folder.ok("gen banded.csv --method halton");
    ran.says(&format!("{} points cover all 8 rules", ran.tests()));
    folder.exits(1, "gen banded.csv --method sobol --range hours=0..79 -n 500").says("not hit: rule 8 of banded");
}

#[cfg(unix)]
#[test]
fn a_run_names_the_rule_that_is_wrong() {
    let folder = Folder::with_model("");
    folder.write("t.csv", "age,fee\n< 18,5\n>= 18,9");
    folder.write("five.sh", "echo '{\"fee\": 5.0}'");
    let json = folder.exits(1, "run t.csv --json -- sh five.sh").json();
    assert_eq!(format!("{} {}", json["failed"], json["causes"][0]["rules"]), "1 [2]");
}

#[cfg(unix)]
#[test]
fn a_run_passes_every_digit() {
    let folder = Folder::with_model("");
    folder.write("t.csv", "a,out: r\n0.12345678901234567890123,1");
    folder.write("exact.sh", "grep -q 0.12345678901234567890123 && echo 1");
    folder.ok("run t.csv -- sh exact.sh");
}

#[test]
fn allowed_values_hold_without_a_type() {
    let folder = Folder::with_model("");
    folder.write("t.csv", "weight: (0..30],out: r\n> 2,1");
    folder.write("s.csv", "weight,r\n99,1\n30,1\n");
    assert_eq!(folder.exits(1, "cover t.csv s.csv --json").json()["invalid"].to_string(), "[1]");
}
