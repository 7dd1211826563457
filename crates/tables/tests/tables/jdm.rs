//! JDM graphs. The expected values are what zen-engine 2.1.3 gives.

use fewest_tables::{FindingKind, Goal, Model};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{assert_all_fire, faults, outputs, warns};

/// A table with one input column.
fn table(id: &str, input: &str, outputs: &[&str], rules: &[&[&str]]) -> Json {
    let columns = [&[input], outputs].concat();
    let columns =
        columns.iter().enumerate().map(|(at, field)| json!({"id": at.to_string(), "field": field})).collect_vec();
    let rule = |cells: &&[&str]| Json::from_iter(cells.iter().enumerate().map(|(at, cell)| (at.to_string(), *cell)));
    let content =
        json!({"inputs": columns[..1], "outputs": columns[1..], "rules": rules.iter().map(rule).collect_vec()});
    json!({"id": id, "name": id, "type": "decisionTableNode", "content": content})
}

fn passing(mut node: Json) -> Json {
    node["content"]["passThrough"] = true.into();
    node
}

/// Each pair of letters in `edges` is an edge; `i` is the input and `o` the output.
fn graph(schema: Json, nodes: &[Json], edges: &str) -> Model {
    let input = json!({"id": "i", "type": "inputNode", "content": {"schema": schema.to_string()}});
    let nodes = [&[input], nodes, &[json!({"id": "o", "type": "outputNode"})]].concat();
    let edges = edges.split(' ').map(|own| json!({"sourceId": own[..1], "targetId": own[1..]})).collect_vec();
    Model::decode("t.json", json!({"nodes": nodes, "edges": edges}).to_string().as_bytes(), None).unwrap()
}

fn alone(node: Json) -> Model {
    graph(json!({}), &[node], "it to")
}

#[test]
fn the_first_edge_wins() {
    let giving = |id, value| table(id, "a", &["r"], &[&["", value]]);
    let nodes = [giving("t", "1"), giving("u", "2")];
    assert_eq!(outputs(&graph(json!({}), &nodes, "it iu to uo"), "{}"), r#"{"r":1}"#);
    assert_eq!(outputs(&graph(json!({}), &nodes, "it iu uo to"), "{}"), r#"{"r":2}"#);
    assert_eq!(
        outputs(&graph(json!({}), &[giving("t", "null"), giving("u", "2")], "it iu to uo"), "{}"),
        r#"{"r":null}"#
    );

    let nodes =
        [table("t", "a", &["r"], &[&["> 5", "1"], &["", "2"]]), table("u", "r", &["s"], &[&["1", "1"], &["", "2"]])];
    for edges in ["it iu tu uo", "it tu iu uo"] {
        let model = graph(json!({}), &nodes, edges);
        assert_eq!(model.input_names(), ["a"]);
        assert_all_fire(&model);
    }
}

#[test]
fn records_that_meet_are_merged_field_by_field() {
    let rules: [&[&str]; 2] = [&["> 5", "1"], &["", "2"]];
    let model = graph(
        json!({}),
        &[table("t", "a", &["p.tier"], &rules), table("u", "p.age + p.tier", &["s"], &rules)],
        "it iu tu uo",
    );
    assert_eq!(model.input_names(), ["a", "p.age"]);
    assert_eq!(outputs(&model, r#"{"a":6,"p":{"age":5}}"#), r#"{"s":1}"#);
}

#[test]
fn a_column_with_brackets_gathers_all_matches() {
    let rules: [&[&str]; 3] = [&["> 5", "'x'", "1"], &["> 7", "'y'", "2"], &["", "", "3"]];
    let model = alone(table("t", "a", &["r[]", "s"], &rules));
    let results = [9, 6, 1].map(|a| outputs(&model, &format!(r#"{{"a":{a}}}"#)));
    assert_eq!(results, [r#"{"r":["x","y"],"s":1}"#, r#"{"r":["x"],"s":1}"#, r#"{"r":[],"s":3}"#]);
    assert_all_fire(&model);
    assert_eq!((model.generate(Goal::Rules).tests.len(), faults(&model)), (2, vec![]));
    assert_eq!(outputs(&alone(table("t", "a", &["r[]"], &[&["> 5", "1"]])), r#"{"a":1}"#), "{}");
}

#[test]
fn a_null_deletes_what_passes_through_but_an_empty_cell_does_not() {
    let nulling = passing(table("t", "a", &["a"], &[&["> 7", "null"], &["> 5", ""], &["", "1"]]));
    let model =
        graph(json!({}), &[nulling, passing(table("u", "a", &["r"], &[&["null", "1"], &["", "2"]]))], "it tu uo");
    let results = [9, 6, 2].map(|a| outputs(&model, &format!(r#"{{"a":{a}}}"#)));
    assert_eq!(results, [r#"{"a":null,"r":1}"#, r#"{"r":2}"#, r#"{"a":1,"r":2}"#]);
    assert_all_fire(&model);
}

#[test]
fn a_part_that_fails_makes_its_cell_fail() {
    let cases = [
        ("null, > 5", true),
        ("> 5, null", false),
        ("$ == null or $ > 5", true),
        ("$ > 5 or $ == null", false),
        ("not ($ > 5 and false)", false),
        ("$ + 1 != 3", false),
        ("a > 5 or b == 1", false),
        ("b == 1 or a > 5", true),
    ];
    for (cell, matches) in cases {
        let model = alone(table("t", "a", &["r"], &[&[cell, "true"], &["null", "false"]]));
        assert_eq!(outputs(&model, r#"{"a":null,"b":1}"#), format!(r#"{{"r":{matches}}}"#), "{cell}");
        let is_masked = faults(&model).contains(&(FindingKind::Masked, vec![2]));
        assert_eq!(is_masked, matches && !cell.contains('b'), "{cell}");
    }
}

#[test]
fn zen_differs_from_feel() {
    for (expression, value) in [("flatten([[1, [2]], 3])", "[1,[2],3]"), ("len('é')", "2")] {
        assert_eq!(outputs(&alone(table("t", "a", &["r"], &[&["", expression]])), "{}"), format!(r#"{{"r":{value}}}"#));
    }
    let model = alone(table("t", "a", &["r"], &[&["> '2024-01-01'", "1"], &["", "2"]]));
    assert_eq!(faults(&model), [(FindingKind::Unreachable, vec![1])]);
}

#[test]
fn the_schema_bounds_the_inputs_or_says_that_it_does_not() {
    let with = |schema: Json, cell| {
        graph(json!({"properties": {"a": schema}}), &[table("t", "a", &["r"], &[&[cell, "1"]])], "it to")
    };
    let gaps = |model: Model| model.check().into_iter().map(|own| own.region).join("; ");
    assert_eq!(gaps(with(json!({"enum": ["x", "y"]}), "'x'")), r#"a = "y""#);
    assert_eq!(gaps(with(json!({"const": 4}), "4")), "");
    assert_eq!(gaps(with(json!({"type": ["integer", "null"], "minimum": 5.5}), ">= 6")), "a = null");
    assert_eq!(gaps(with(json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}), "> 0")), "");
    assert!(warns(&with(json!({"type": "integer", "multipleOf": 5}), "> 5"), "`multipleOf` of `a`"));
}

#[test]
fn a_division_by_zero_and_an_index_past_the_end_are_null_and_no_failures() {
    let result =
        |output, inputs| outputs(&alone(table("t", "a", &["r", "s"], &[&["", output, "1"], &["", "", "2"]])), inputs);
    assert_eq!(result("6 / a", r#"{"a":0}"#), r#"{"s":1}"#);
    assert_eq!(result("6 % a", r#"{"a":0}"#), r#"{"s":1}"#);
    assert_eq!(result("6 / a", r#"{"a":null}"#), r#"{"s":2}"#);
    assert_eq!(result("6 / a + 1", r#"{"a":0}"#), r#"{"s":2}"#);
    assert_eq!(result("[7][a]", r#"{"a":5}"#), r#"{"s":1}"#);
    assert_eq!(result("[7][a]", r#"{"a":-1}"#), r#"{"s":2}"#);
    assert_eq!(result("b[a]", r#"{"a":0,"b":"xy"}"#), r#"{"r":"x","s":1}"#);
}

#[test]
fn inputs_pass_through_many_switches_whose_branches_meet_again() {
    const SWITCHES: usize = 25;
    let (mut nodes, mut edges) = (vec![json!({"id": "i", "type": "inputNode"})], Vec::new());
    let mut ends = vec!["i".to_owned()];
    for at in 0..SWITCHES {
        let (switch, branches) = (format!("s{at}"), [format!("a{at}"), format!("b{at}")]);
        let statements = json!([{"id": branches[0], "condition": format!("k{at} > 1")}, {"id": branches[1]}]);
        nodes.push(json!({"id": switch, "type": "switchNode", "content": {"statements": statements}}));
        edges.extend(ends.iter().map(|end| json!({"sourceId": end, "targetId": switch})));
        for (branch, value) in branches.iter().zip(["1", "2"]) {
            nodes.push(passing(table(branch, "v", &[&format!("p{at}")], &[&["> 1", value], &["", "0"]])));
            edges.push(json!({"sourceId": switch, "targetId": branch, "sourceHandle": branch}));
        }
        ends = branches.into();
    }
    let model = Model::decode("t.json", json!({"nodes": nodes, "edges": edges}).to_string().as_bytes(), None).unwrap();
    assert!(outputs(&model, r#"{"v":2,"k0":2,"k1":0}"#).starts_with(r#"{"p0":1,"p1":2,"p2":2,"#));
    assert_eq!(model.generate(Goal::Rules).covered, 4 * SWITCHES);
}
