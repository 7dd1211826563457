//! Sampling, and ranges in covering suites.

use super::{BROWSERS, Folder};

const RANGES: &str = "constraints = ['gain < 0.5 || taps > 40']
[parameters]
gain = { min = 0.0, max = 1.0 }
taps = { min = 0, max = 100 }";

fn with_ranges() -> Folder {
    let folder = Folder::with_model(BROWSERS);
    folder.write("r.toml", RANGES);
    folder
}

fn column(text: &str, at: usize) -> Vec<f64> {
    let mut numbers: Vec<f64> =
        text.lines().skip(1).map(|row| row.split('\t').nth(at).unwrap().parse().unwrap()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    numbers
}

#[test]
fn every_method_gives_as_many_valid_tests_as_asked_for() {
    let folder = with_ranges();
    for method in ["random", "lcg", "halton", "sobol", "faure", "weyl"] {
        let ran = folder.ok(&format!("gen m.pict --method {method} -n 300"));
        assert_eq!(ran.tests(), 300);
        assert_ne!(ran.out, folder.ok(&format!("gen m.pict --method {method} -n 300 --seed 1")).out);
        folder.write("s.tsv", &ran.out);
        folder.ok("cover m.pict s.tsv");
    }
}

#[test]
fn textbook_points_can_be_skipped_to() {
    let ran = with_ranges().ok("gen r.toml --method sobol --no-scramble --skip 1 -n 2 --format json");
    assert_eq!(ran.json()["tests"][0]["values"].to_string(), r#"{"gain":0.5,"taps":50}"#);
    assert_eq!(ran.json()["tests"][1]["values"].to_string(), r#"{"gain":0.25,"taps":75}"#);
    ran.says("ruled out 1 other point");
}

#[test]
fn drawn_numbers_are_judged_by_the_constraints() {
    let folder = with_ranges();
    folder.write("s.csv", "gain,taps\n0.123,7\n0.777,7\n0.777,41\n1.5,50\n");
    assert_eq!(folder.exits(1, "cover r.toml s.csv --json").json()["invalid"].to_string(), "[2,4]");
    folder.ok("gen r.toml --keep s.csv").says("test 2: gain `0.777` ->").says("2 unchanged, 2 repaired");
}

#[test]
fn ranges_are_covered_by_boundaries_or_steps() {
    let folder = with_ranges();
    let ran = folder.ok("gen r.toml --boundaries");
    assert_eq!(column(&ran.out, 0), [0.0, 0.49, 0.5, 1.0]);
    assert_eq!(column(&ran.out, 1), [0.0, 1.0, 40.0, 41.0, 50.0, 99.0, 100.0]);
    folder.write("s.tsv", &ran.out);
    folder.ok("cover r.toml s.tsv --boundaries");
    assert_eq!(column(&folder.ok("gen r.toml --step 25%").out, 1), [0.0, 25.0, 50.0, 75.0, 100.0]);
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let folder = with_ranges();
    folder.exits(2, "gen r.toml --method sobol").says("-n 100");
    folder.exits(2, "gen r.toml --skip 3").says("needs a sampling method");
    folder.exits(2, "gen r.toml --method sobol -n 5 -t 3").says("-t is not for sampling");
    folder.exits(2, "gen r.toml --method sobol -n 5 --default-chance 10").says("0 to 1");
    folder.exits(2, "gen r.toml --method sobol -n 99999999999").says("limit");
}

#[cfg(unix)]
#[test]
fn drawn_tests_run_and_serve_as_a_baseline() {
    let folder = with_ranges();
    let first = folder.ok("run r.toml --method sobol -n 12 -o base --json -- echo {gain} {taps}");
    assert_eq!(first.json()["tests"], 12);
    assert_eq!(folder.ok("run r.toml --baseline base --json -- echo {gain} {taps}").json()["tests"], 12);
    let changed = folder.exits(1, "run r.toml --baseline base --json -- echo {taps} {gain}");
    assert_eq!(changed.json()["failed"], 12);
}

#[test]
fn sampled_tests_are_kept_with_their_numbers() {
    let folder = with_ranges();
    folder.ok("gen r.toml --method sobol -n 8 --boundary-chance 40% -o s.tsv");
    let old = folder.read("s.tsv");
    let new = folder.ok("gen r.toml --keep s.tsv");
    assert!(new.says("8 unchanged").out.starts_with(&old));
    folder.write("all.tsv", &new.out);
    folder.ok("cover r.toml all.tsv");

    folder.write("r.toml", &format!("{RANGES}\nmode = ['a', 'b']"));
    let wider = folder.ok("gen r.toml --keep s.tsv");
    assert!(wider.says("8 filled in").out.lines().zip(old.lines()).all(|(new, old)| new.starts_with(old)));
}

#[test]
fn constraints_that_only_unlisted_numbers_meet_are_no_contradiction() {
    let folder = Folder::with_model("");
    let range = "{ min = 1, max = 1000000 }";
    folder.write("r.toml", &format!("constraints = ['n == m + 7']\n[parameters]\nn = {range}\nm = {range}"));
    folder.exits(2, "gen r.toml").says("only the listed numbers");
    folder.ok("gen r.toml --method sobol -n 4 -o s.tsv");
    folder.ok("cover r.toml s.tsv");
}
