//! MC/DC of formulas, of tables, and of suites that hold their own decisions.

use std::path::Path;

use serde_json::{Value, json};

use crate::Folder;

const FORMULAS: &str = "alarm = armed & (door | high)\nidle = a & b | a & ~b\n";

fn example(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(path)).unwrap()
}

fn with_formulas() -> Folder {
    let folder = Folder::with_model("x: 1, 2\n");
    folder.write("f.bool", FORMULAS);
    folder
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|own| own["condition"].as_str().unwrap()).collect()
}

#[test]
fn formulas_get_their_least_suites_in_every_format() {
    let folder = with_formulas();
    let ran = folder.ok("gen f.bool --goal mcdc --format json");
    ran.says("in idle, `b` has no effect")
        .says("6 tests cover all 4 conditions by unique-cause MC/DC; no formula can do with fewer");
    for test in ran.json()["tests"].as_array().unwrap().iter().take(4) {
        let [armed, door, high] = ["armed", "door", "high"].map(|name| test["values"][name].as_bool().unwrap());
        assert_eq!(test["expect"], json!({"alarm": armed && (door || high)}));
    }
    for (goal, ending) in [("mcdc", "tsv"), ("mcdc", "json"), ("masking-mcdc", "xlsx"), ("mcdc", "md"), ("mcdc", "csv")]
    {
        folder.ok(&format!("gen f.bool --goal {goal} -o s.{ending}"));
        let report = folder.ok(&format!("cover f.bool s.{ending} --goal {goal} --json")).json();
        assert_eq!(
            (&report["required"], &report["covered"], texts(&report["impossible"])),
            (&json!(4), &json!(4), vec!["b"])
        );
    }
    assert_eq!(folder.exits(1, "check f.bool --json").json()["findings"][0]["rules"], json!([2]));
}

#[test]
fn a_suite_by_hand_is_measured_and_its_mistakes_are_named() {
    let folder = with_formulas();
    folder.write("s.csv", "armed;door;high;alarm\nT;T;F;\n0;1;1;\nyes;no;no;no\n1;0;1;0\n1;maybe;1;1\n");
    let report = folder.exits(1, "cover f.bool s.csv --json").json();
    assert_eq!((texts(&report["missing"]), &report["invalid"]), (vec!["armed", "high", "a"], &json!([4, 5])));
    let ran = folder.exits(1, "cover f.bool s.csv --goal masking-mcdc");
    for line in [
        "invalid: test 4 expects false for `alarm`",
        "`maybe` for `door`",
        "f.bool:1: alarm: ",
        "covered    armed: TTF = T",
    ] {
        assert!(ran.out.contains(line), "{}", ran.out);
    }
}

#[test]
fn reducing_keeps_whole_pairs() {
    let folder = with_formulas();
    let rows: String = (0..8).map(|row| format!("{},{},{}\n", row & 1, row >> 1 & 1, row >> 2)).collect();
    folder.write("s.csv", &format!("armed,door,high\n{rows}"));
    folder
        .ok("reduce f.bool s.csv --format suite -o r.csv")
        .says("4 of 8 tests cover the same 3 conditions; proved optimal");
    assert_eq!(folder.exits(1, "cover f.bool r.csv --json").json()["covered"], 3);
}

#[test]
fn a_stored_suite_of_rust_code_is_measured_ordered_and_reduced() {
    let folder = with_formulas();
    folder.write("s.json", &example("collision/tests/fewest/advisories.json"));
    let report = folder.ok("cover s.json --json").json();
    let names = folder.ok("order s.json").out;
    assert_eq!(report["tests"], names.lines().count());

    // Without some of its tests the suite has fewer pairs, and a reduction keeps just those.
    folder.write("today.txt", &names.lines().skip(3).map(|name| format!("{name}\n")).collect::<String>());
    folder.ok("order s.json --tests today.txt --format suite -o rest.json");
    folder.ok("reduce s.json --tests today.txt --format suite -o least.json");
    let [rest, least] =
        ["rest", "least"].map(|name| folder.exits(1, &format!("cover s.json {name}.json --json")).json());
    assert_eq!(least["missing"], rest["missing"]);
    assert!(
        least["tests"].as_u64() <= rest["tests"].as_u64() && least["covered"].as_u64() < report["covered"].as_u64()
    );
    folder.exits(2, "gen s.json").says("holds tests and is no model");
}

#[test]
fn recorded_tests_are_measured_by_name_and_only_the_latest_build_counts() {
    let folder = with_formulas();
    let recording = |built: u32, tests: &[(&str, &str)]| {
        let conditions = ["a", "b"].map(|text| json!({"text": text, "line": 2, "column": 5}));
        let decision = json!({"name": "f", "file": "src/lib.rs", "line": 2, "column": 5, "text": "a && b", "formula": "c0 & c1", "conditions": conditions});
        let lines =
            tests.iter().map(|(id, letters)| format!("{}\n", json!({"id": id, "evaluations": format!("0:{letters}")})));
        format!(
            "{}\n{}",
            json!({"version": 1, "program": "t", "built": built, "decisions": [decision]}),
            lines.collect::<String>()
        )
    };
    folder.exits(2, "cover out").says("measured no decision");
    std::fs::create_dir(folder.path("out")).unwrap();
    folder.write("out/1.mcdc", &recording(1, &[("deleted", "TT"), ("deleted", "TF"), ("deleted", "F-")]));
    folder.write("out/2.mcdc", &recording(2, &[("yes", "TT"), ("no", "F-"), ("again", "F-")]));
    assert_eq!(texts(&folder.exits(1, "cover out --json").json()["missing"]), ["b"]);
    folder.write("out/3.mcdc", &recording(2, &[("no", "TF")]));
    folder.ok("cover out");
    assert_eq!(folder.ok("reduce out").out, "no\nyes\n");
}

#[test]
fn each_cell_of_a_table_is_shown_to_decide() {
    let folder = with_formulas();
    folder.write("t.csv", "age: integer,member,price\n< 18,-,5\n[18..65],yes,8\n[18..65],no,12\n> 65,-,6\n");
    let tests = folder.ok("gen t.csv --goal mcdc --format json").says("all 6 conditions").json();
    let inputs = tests["tests"].as_array().unwrap().iter().map(|test| &test["values"]);
    let kinds: Vec<_> = inputs
        .map(|own| ((18..=65).contains(&own["age"].as_i64().unwrap()), own["member"] == true || own["member"] == "yes"))
        .collect();
    assert!(
        kinds.len() == 4
            && [(true, true), (true, false), (false, true), (false, false)].iter().all(|kind| kinds.contains(kind)),
        "{tests}"
    );

    folder.write("s.csv", "age,member\n10,yes\n30,yes\n30,no\n70,yes\n");
    folder.ok("cover t.csv s.csv");
    let missing = &folder.exits(1, "cover t.csv s.csv --goal mcdc --json").json()["missing"];
    assert!(
        missing.as_array().unwrap().len() == 1
            && missing[0]["decision"] == "rule 3 of t"
            && texts(missing)[0].contains("age"),
        "{missing}"
    );

    folder.write("cars.dmn", &example("tables/car-hire.dmn"));
    folder.ok("gen cars.dmn --goal mcdc -o cars.json");
    folder.ok("cover cars.dmn cars.json --goal mcdc");
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    let folder = with_formulas();
    folder.exits(2, "gen m.pict --goal mcdc").says("--goal is not for");
    folder.exits(2, "gen f.bool -t 3").says("-t is not for formulas");
    folder.exits(2, "cover f.bool").says("give the suite");
    folder.write("bad.bool", "f = a & | b");
    folder.exits(2, "gen bad.bool").says("bad.bool:1:9");
}

#[test]
fn each_condition_of_a_guard_is_shown_to_decide() {
    let folder = with_formulas();
    let chart = r#"<scxml datamodel="ecmascript">
        <datamodel><data id="coins" expr="0"/><data id="key" expr="false"/><data id="jammed" expr="false"/></datamodel>
        <state id="shut">
            <transition event="coin" cond="coins &lt; 2"><assign location="coins" expr="coins + 1"/></transition>
            <transition event="turn"><assign location="key" expr="!key"/></transition>
            <transition event="push" cond="(coins == 2 || key) &amp;&amp; !jammed" target="open"/>
        </state>
        <final id="open"/>
    </scxml>"#;
    folder.write("gate.scxml", chart);
    folder.ok("gen gate.scxml -o plain.json");
    let plain = folder.exits(1, "cover gate.scxml plain.json --goal mcdc --json").json();
    assert!(texts(&plain["missing"]).contains(&"key"), "{plain}");

    folder
        .ok("gen gate.scxml --goal mcdc -o s.json")
        .says("2 tests cover all 3 conditions")
        .says("`!jammed` has no effect");
    let report = folder.ok("cover gate.scxml s.json --goal mcdc --json").json();
    let decision = &report["decisions"][1];
    assert_eq!((&decision["line"], &decision["conditions"][0]["text"]), (&json!(6), &json!("coins == 2")));
    assert_eq!(decision["conditions"][1]["pair"][0]["conditions"], json!([false, true, true]));
    folder.ok("cover gate.scxml s.json");
}
