//! The fuzzy controller against the paper's example, a plain sampling of its definition, and mistakes in its file.

use fewest_model::{Diagnostic, Source};
use fewest_rank::{Controller, Evidence, Selection, Technique, explain, order};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SMALL: &str = r#"[fuzzy]
rules = """
age    churn  priority
new    *      high
old    low    low
old    high   high
"""
inputs.age = { new = [0, 0, 10], old = [0, 10, 10] }
inputs.churn = { low = [0, 0, 100], high = [0, 100, 100] }
priority = { low = [0, 0, 1], high = [0, 1, 1] }
"#;

fn read(text: &str) -> Result<Controller, Diagnostic> {
    Technique::parse(&Source::new("rules.toml", text)).map(|technique| technique.controller().unwrap().clone())
}

fn papers() -> &'static str {
    Technique::built_in_file("fuzzy").unwrap()
}

#[test]
fn the_papers_example_has_its_memberships_and_priority() {
    let controller = read(papers()).unwrap();
    let inference = controller.infer(&[3.0, 8.0, 100.0, 0.0]);
    let memberships = inference.memberships.iter().flatten().map(|(set, membership)| (set.as_str(), *membership));
    assert_eq!(memberships.collect_vec(), [("small", 0.94), ("small", 1.0), ("large", 1.0), ("low", 1.0)]);
    assert_eq!(inference.fired.iter().map(|own| (own.rule, own.strength)).collect_vec(), [(3, 0.94)]);
    assert_eq!(inference.priority, 0.747);
    assert!(controller.why(&[3.0, 8.0, 100.0, 0.0]).starts_with("priority 0.747 by rule 3 (high 0.94): suite_size 3"));
}

#[test]
fn the_papers_table_has_five_conflicting_cases_and_no_gap() {
    let warnings = read(papers()).unwrap().warnings().iter().map(|warning| warning.message.clone()).collect_vec();
    let expected = [
        (6, 3, "small", "medium", "medium"),
        (12, 3, "small", "large", "low|medium"),
        (12, 10, "medium", "large", "low|medium"),
    ];
    let expected = expected.map(|(later, earlier, tree, size, output)| {
        format!(
            "rule {later} says very_high and rule {earlier} says high where suite_size is small, tree_size is {tree}, \
             relative_size is {size}, output_significance is {output}"
        )
    });
    assert_eq!(warnings, expected);
    let both = read(&papers().replace("\"earlier\"", "\"both\"")).unwrap().infer(&[3.0, 8.0, 100.0, 0.0]);
    assert_eq!(both.fired.iter().map(|own| own.rule).collect_vec(), [3, 12]);
}

#[test]
fn a_gap_is_reported_and_gives_the_least_priority() {
    let controller = read(&SMALL.replace("old    high   high\n", "")).unwrap();
    assert_eq!(controller.warnings()[0].message, "no rule applies where age is old, churn is high");
    assert_eq!(controller.priorities([[1e9, 1e9], [-5.0, 0.0]]), [0.0, 1.0]);
}

/// Random output sets, each cut at the value of an input of its own, against a fine grid of their union.
#[test]
fn both_defuzzifiers_agree_with_sampling() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for round in 0..200 {
        let mut corners =
            || (0..4).map(|_| f64::from(random.random_range(0..=20)) / 20.0).sorted_by(f64::total_cmp).collect_vec();
        let sets = [corners(), corners(), corners()];
        let levels = [(); 3].map(|()| f64::from(random.random_range(1..5)) / 5.0);
        let (method, is_centroid) = [("centroid", true), ("mean-of-maxima", false)][round % 2];
        let text = format!(
            "[fuzzy]\ndefuzzify = '{method}'\nconflicts = 'both'\nrules = '''a b c priority\non * * x\n* on * y\n* * on z'''\n\
             inputs = {{ a.on = [0, 1, 1], b.on = [0, 1, 1], c.on = [0, 1, 1] }}\n\
             priority = {{ x = {:?}, y = {:?}, z = {:?} }}",
            sets[0], sets[1], sets[2]
        );
        let height = |at: f64| {
            let side = |set: &[f64]| ((at - set[0]) / (set[1] - set[0])).min((set[3] - at) / (set[3] - set[2]));
            sets.iter().zip(levels).map(|(set, level)| side(set).min(level)).fold(0.0, f64::max)
        };
        let top = levels.into_iter().fold(0.0, f64::max);
        let grid = (0..20_000).map(|step| (f64::from(step) + 0.5) / 20_000.0);
        let weights = grid.map(|at| (at, if is_centroid { height(at) } else { f64::from(height(at) == top) }));
        let (moment, area) = weights.fold((0.0, 0.0), |sum, (at, weight)| (sum.0 + at * weight, sum.1 + weight));
        let priority = read(&text).unwrap().infer(&levels).priority;
        assert!(area == 0.0 || (priority - moment / area).abs() < 1e-4, "{priority} for {levels:?} and {text}");
    }
}

#[test]
fn a_table_may_be_pasted_from_a_spreadsheet() {
    let pasted = "Rule;Priority;AGE;Churn\n;;;\n1;High;New;---\n2\tLOW\told   low # calm\n3, high, old, high | high\n";
    let text = format!("{}{pasted}{}", &SMALL[..SMALL.find("age").unwrap()], &SMALL[SMALL.rfind("\"\"\"").unwrap()..]);
    let rows = [[2.0, 30.0], [9.0, 10.0], [7.0, 80.0]];
    for text in [text.clone(), text.replace('\n', "\r\n"), SMALL.replace("new    *  ", "new  low | high")] {
        assert_eq!(read(&text).unwrap().infer(&rows[1]), read(SMALL).unwrap().infer(&rows[1]));
    }
}

#[test]
fn a_mistake_is_shown_where_it_stands() {
    for (right, wrong, line, column, message) in [
        ("old    low ", "old    lwo ", 5, 8, "`churn` has no set `lwo`"),
        ("age    churn", "age    chrun", 3, 8, "no input is called `chrun`"),
        ("churn  priority", "churn", 3, 1, "the table has no column `priority`"),
        ("new    *      high", "new    high", 4, 1, "this rule has 2 cells, and the table 3 columns"),
        ("*      high", "*      *", 4, 15, "a rule concludes one priority"),
        ("[0, 0, 10]", "[0, 20, 10]", 8, 22, "the corners must not fall"),
        ("[0, 0, 10]", "[0, 10]", 8, 22, "a set is the 3 corners"),
        ("[0, 0, 10]", "[0, 0, inf]", 8, 22, "a corner must be a number"),
        ("inputs.churn", "inputs.priority", 9, 8, "the name `priority` is taken"),
        ("inputs.churn", "inputs.AGE", 9, 8, "the name `age` is taken"),
        ("[fuzzy]", "[fuzzy]\nand = 'max'", 2, 7, "unknown variant `max`"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let error = read(&SMALL.replace(right, wrong).replace('\n', line_end)).unwrap_err();
            let place = error.place.as_ref().unwrap();
            assert!(error.message.starts_with(message) && (place.line, place.column) == (line, column), "{error}");
        }
    }
}

#[test]
fn tests_are_ordered_and_selected_by_priority() {
    let technique = Technique::parse(&Source::new("rules.toml", SMALL)).unwrap();
    let mut evidence = Evidence::new(4);
    evidence.set_per_test("age", vec![10.0, 2.0, 10.0, 0.0]);
    assert_eq!(order(&technique, &evidence).unwrap_err().message, "the tests have no numbers called `churn`");
    evidence.set_constant("churn", 0.0);
    assert_eq!(order(&technique, &evidence).unwrap(), [3, 1, 0, 2]);
    let priorities = explain(&technique, &evidence).unwrap().into_iter().map(|own| own.award.unwrap()[0]).collect_vec();
    assert_eq!(priorities, [1.0, 0.9, 0.0, 0.0]);
    let selections = [Selection::All, Selection::Top(0.25), Selection::Top(0.3), Selection::Threshold(0.9)];
    assert_eq!(selections.map(|selection| selection.count(4, |place| priorities[place])), [4, 1, 2, 2]);
}
