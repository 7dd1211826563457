//! Drawn tests, judged from the text that is written for them.

use fewest_model::{Listing, Source, Space, SuiteFormat, parse_model};
use fewest_sampling::{Method, Points, Profile, SampleError, sample};
use itertools::Itertools;

fn toml(constraint: &str, parameters: &str) -> Space {
    let constraints = if constraint.is_empty() { String::new() } else { format!("constraints = ['{constraint}']") };
    parse_model(&Source::new("m.toml", &format!("{constraints}\n[parameters]\n{parameters}")), None).unwrap().space
}

fn cells(space: &Space, profile: Profile, count: usize) -> Vec<Vec<String>> {
    let suite = sample(space, Points::scrambled(Method::Sobol, 1), profile, count).unwrap().suite;
    let text = String::from_utf8(suite.write(space, SuiteFormat::Tsv).unwrap()).unwrap();
    let rows = text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect_vec();
    assert_eq!(rows.len(), count);
    rows
}

fn numbers(space: &Space, profile: Profile, count: usize) -> Vec<Vec<f64>> {
    cells(space, profile, count).iter().map(|row| row.iter().map(|cell| cell.parse().unwrap()).collect()).collect()
}

fn share<T>(rows: &[T], test: impl Fn(&T) -> bool) -> f64 {
    (rows.iter().filter(|row| test(row)).count() as f64 / rows.len() as f64 * 100.0).round()
}

#[test]
fn values_come_as_often_as_their_weights_and_scales_say() {
    let parameters = "a = { values = [1, 2, 3], weights = { 1 = 0.7, 2 = 0.25, 3 = 0.05 } }
        b = { min = 1.0, max = 10000.0, scale = 'log' }
        c = { min = 0, max = 9999999999 }
        d = { min = 1, max = 999, scale = 'log' }";
    let rows = numbers(&toml("", parameters), Profile::default(), 1024);
    assert_eq!([1.0, 2.0, 3.0].map(|value| share(&rows, |row| row[0] == value)), [70.0, 25.0, 5.0]);
    assert_eq!(share(&rows, |row| row[1] < 10.0), 25.0);
    assert_eq!(share(&rows, |row| row[2] < 1e9 && row[2].fract() == 0.0), 10.0);
    assert_eq!(share(&rows, |row| row[3] < 10.0), 33.0);
}

#[test]
fn defaults_boundaries_and_steps_follow_the_profile() {
    let mut space = toml("", "a = { min = 0.0, max = 8.0, default = 1.0 }\nb = { min = 0, max = 9 }");
    let profile = Profile { default_chance: 0.1, boundary_chance: 0.2, keeps_discrete: true, ..Profile::default() };
    let rows = numbers(&space, profile, 2048);
    assert_eq!([1.0, 0.0, 4.0, 8.0].map(|value| share(&rows, |row| row[0] == value)), [10.0, 6.0, 6.0, 6.0]);
    assert_eq!([0.0, 9.0].map(|value| share(&rows, |row| row[1] == value)), [19.0, 9.0]);

    space.relist(Listing { step: Some(0.25), keeps_discrete: true, ..Listing::default() }).unwrap();
    let rows = cells(&space, Profile::default(), 64);
    assert_eq!(rows.iter().map(|row| &row[0]).sorted().dedup().join(" "), "0.0 1.0 2.0 4.0 6.0 8.0");
    assert_eq!(rows.iter().map(|row| &row[1]).unique().count(), 10);
}

#[test]
fn constraints_that_reject_nearly_everything_still_give_varied_rows() {
    let real = "a = { min = 0.0, max = 1.0 }\nb = { min = 0.0, max = 1.0 }\nc = { min = 0.0, max = 1.0 }";
    let (wide, narrow) =
        (real.replace("1.0", "1000000").replace("0.0", "0"), real.replace("1.0", "99").replace("0.0", "0"));
    type Check = fn(f64, f64, f64) -> bool;
    let cases: [(&str, &str, Check); 8] = [
        (real, "a > 0.3 && a < 0.4", |a, _, _| a > 0.3 && a < 0.4),
        (real, "a > 0.999999 && b < 0.000001", |a, b, _| a > 0.999_999 && b < 0.000_001),
        (real, "a + b + c < 0.001", |a, b, c| a + b + c < 0.001),
        (real, "a * b > 0.300001 && a * b < 0.300002", |a, b, _| a * b > 0.300_001 && a * b < 0.300_002),
        (real, "a + b + c == 1", |a, b, c| a + b + c == 1.0),
        (&wide, "a + b == 1000000 && c == a", |a, b, c| a + b == 1e6 && c == a),
        (&wide, "a % 1000 == 7 && b == 2 * a", |a, b, _| a % 1000.0 == 7.0 && b == 2.0 * a),
        (&narrow, "a + b + c == 20", |a, b, c| a + b + c == 20.0),
    ];
    for (parameters, constraint, check) in cases {
        let rows = numbers(&toml(constraint, parameters), Profile::default(), 100);
        assert!(rows.iter().all(|row| check(row[0], row[1], row[2])), "{constraint}");
        let distinct = rows.iter().map(|row| [row[0].to_bits(), row[1].to_bits()]).unique().count();
        assert!(distinct >= 50, "{constraint}: {distinct}");
    }
}

#[test]
fn repaired_tests_spread_evenly_over_what_is_allowed() {
    let space = toml("a > 0.5 && a < 0.500001", "a = { min = 0.0, max = 1.0 }");
    let rows = numbers(&space, Profile::default(), 1000);
    let quarters = [0.0, 1.0, 2.0, 3.0].map(|quarter| share(&rows, |row| ((row[0] - 0.5) * 4e6).floor() == quarter));
    assert!(quarters.iter().all(|share| (20.0..=30.0).contains(share)), "{quarters:?}");
}

#[test]
fn a_point_that_defies_repair_does_not_end_the_search() {
    // Only one value of `k` leaves room for `a`, and the first point to be repaired cannot have it in both lists.
    for values in ["[1, 2, 3, 4]", "[4, 3, 2, 1]"] {
        let parameters = format!("a = {{ min = 0.0, max = 1.0 }}\nk = {values}");
        let rows = numbers(&toml("a * k > 3.3000001 && a * k < 3.3000002", &parameters), Profile::default(), 5);
        assert!(rows.iter().all(|row| row[1] == 4.0 && (row[0] - 0.825).abs() < 1e-7), "{rows:?}");
    }
}

#[test]
fn a_chain_of_equalities_gives_each_of_its_few_tests() {
    let parameters = (0..20).map(|at| format!("p{at} = [1, 2, 3, 4]")).join("\n");
    let constraint = (1..20).map(|at| format!("p0 == p{at}")).join(" && ");
    let rows = cells(&toml(&constraint, &parameters), Profile::default(), 60);
    assert!(rows.iter().all(|row| row.iter().all_equal()));
    assert_eq!(rows.iter().unique().count(), 4);
}

#[test]
fn conditions_negative_values_and_results_are_respected() {
    let parameters = "a = { min = 0.0, max = 1.0, negative = [-1] }
        b = { min = 0.0, max = 1.0, negative = [-1], when = 'a > 0.5' }";
    let rows = cells(&toml("", parameters), Profile::default(), 200);
    assert!(rows.iter().all(|row| (row[0].parse::<f64>().unwrap() > 0.5) == (row[1] != "n/a")));

    let model = "A: 1, ~2\nB: 1, ~2\n$R: ok, bad\nIF [A] = 1 AND [B] = 1 THEN [$R] = \"ok\";";
    let space = parse_model(&Source::new("m.pict", model), None).unwrap().space;
    let rows = cells(&space, Profile::default(), 64).iter().map(|row| row.join(" ")).sorted().dedup().collect_vec();
    assert_eq!(rows, ["1 1 ok", "1 ~2 ?", "~2 1 ?"]);
}

#[test]
fn only_a_proof_is_called_a_contradiction() {
    let error = |space| sample(&space, Points::textbook(Method::Halton), Profile::default(), 5).unwrap_err();
    assert_eq!(error(toml("a > 2", "a = [1, 2]")), SampleError::Contradiction);
    assert_eq!(error(toml("a * a < 0", "a = { min = 0.0, max = 1.0 }")), SampleError::Undecided);
}
