//! DMN as the specification and as Camunda have it.

use fewest_model::Diagnostics;
use fewest_tables::{FindingKind, Goal, Model};
use itertools::Itertools;

use super::{assert_all_fire, faults, outputs};

const CAMUNDA: &str = r#"xmlns:camunda="http://camunda.org/schema/1.0/dmn""#;
const FIRST: &str = r#"hitPolicy="FIRST""#;

fn read(attributes: &str, body: &str) -> Result<Model, Diagnostics> {
    Model::decode("t.dmn", format!("<definitions {attributes}>{body}</definitions>").as_bytes(), None)
}

fn input(name: &str, kind: &str) -> String {
    format!(r#"<inputData name="{name}"><variable name="{name}" typeRef="{kind}"/></inputData>"#)
}

/// A decision with one input column, given as its expression and type, and the output `o`.
fn decision(name: &str, policy: &str, (text, kind): (&str, &str), rules: &[(&str, &str)]) -> String {
    let rule = |(test, output): &(&str, &str)| {
        let test = test.replace('<', "&lt;");
        format!(
            "<rule><inputEntry><text>{test}</text></inputEntry><outputEntry><text>{output}</text></outputEntry></rule>"
        )
    };
    let column = format!(r#"<input><inputExpression typeRef="{kind}"><text>{text}</text></inputExpression></input>"#);
    let table = format!(
        r#"<decisionTable {policy}>{column}<output name="o"/>{}</decisionTable>"#,
        rules.iter().map(rule).join("")
    );
    format!(r#"<decision id="{name}" name="{name}">{table}</decision>"#)
}

fn requiring(other: &str, decision: &str) -> String {
    let link = format!(r##"<informationRequirement><requiredDecision href="#{other}"/></informationRequirement>"##);
    decision.replace("<decisionTable", &format!("{link}<decisionTable"))
}

fn testing(column: (&str, &str), test: &str) -> String {
    decision("d", FIRST, column, &[(test, "1"), ("-", "2")])
}

#[test]
fn camundas_columns_have_their_meaning() {
    let named = |decision: String| decision.replace("<input>", r#"<input camunda:inputVariable="x">"#);
    let cases = [
        (testing(("a", "date"), r#"< date and time("2024-01-01T12:00:00")"#), "a", r#""2024-01-01T11:00:00""#),
        (testing(("a", "date"), r#"< date("2024-01-02")"#), "a", r#""2024-01-01""#),
        (testing(("a", "string"), r#"starts with(cellInput, "A")"#), "a", r#""Ax""#),
        (testing(("a", "boolean"), "not(cellInput) = true"), "a", "false"),
        (named(testing(("a", "integer"), "x > 5")), "a", "6"),
        (named(testing(("", "integer"), "> 5")), "x", "6"),
        (testing(("", "string"), "a > 5"), "a", "6"),
        (testing(("`order-no`", "number"), "> 5"), "order-no", "6"),
    ];
    for (body, name, value) in cases {
        let model = read(CAMUNDA, &body).unwrap();
        assert_eq!(model.input_names(), [name], "{body}");
        assert_eq!(outputs(&model, &format!(r#"{{"{name}":{value}}}"#)), r#"{"d":1}"#, "{body}");
        assert_all_fire(&model);
    }
    let error = read(CAMUNDA, &testing(("", "string"), "> 5")).unwrap_err().to_string();
    assert!(error.contains("no input expression"), "{error}");
}

#[test]
fn a_decision_sees_only_those_that_it_requires() {
    let first = decision("p", FIRST, ("a", "number"), &[("-", "10")]);
    for name in ["o", "p"] {
        let second = testing((name, "number"), "> 100");
        assert_eq!(read(CAMUNDA, &format!("{first}{second}")).unwrap().input_names(), ["a", name]);
        assert_eq!(read(CAMUNDA, &format!("{first}{}", requiring("p", &second))).unwrap().input_names(), ["a"]);
    }
}

#[test]
fn priority_goes_by_the_first_range_that_holds() {
    let table = decision("d", r#"hitPolicy="PRIORITY""#, ("a", "number"), &[("> 1", "0"), ("> 2", "15")]);
    let values = "<output><outputValues><text>[10..20], [0..10)</text></outputValues></output>";
    let model = read("", &table.replace(r#"<output name="o"/>"#, values)).unwrap();
    assert_eq!(outputs(&model, r#"{"a":3}"#), r#"{"d":15}"#);
    assert_all_fire(&model);
}

#[test]
fn the_specification_counts_distinct_outputs_and_camunda_rules() {
    let table =
        decision("d", r#"hitPolicy="COLLECT" aggregation="COUNT""#, ("a", "number"), &[("> 1", "7"), ("> 2", "7")]);
    assert_eq!(
        ["", CAMUNDA].map(|own| outputs(&read(own, &table).unwrap(), r#"{"a":3}"#)),
        [r#"{"d":1}"#, r#"{"d":2}"#]
    );
}

#[test]
fn lists_can_be_tested() {
    let collected = decision("p", r#"hitPolicy="COLLECT""#, ("a", "number"), &[("> 1", "5")]);
    let model = read("", &format!("{collected}{}", requiring("p", &testing(("p", "number"), "> 1")))).unwrap();
    assert_eq!(faults(&model), [(FindingKind::Unreachable, vec![1])]);

    let types = r#"<itemDefinition name="tL" isCollection="true"><typeRef>string</typeRef></itemDefinition>"#;
    let with = |policy, rules| {
        read("", &[types.to_owned(), input("a", "tL"), decision("d", policy, ("a", "tL"), rules)].concat())
    };
    let rules = [(r#"["x", "y"]"#, "1"), ("[]", "2"), ("null", "3"), ("-", "4")];
    let model = with(FIRST, &rules).unwrap();
    assert_eq!(outputs(&model, r#"{"a":["x","y"]}"#), r#"{"d":1}"#);
    assert_all_fire(&model);
    let model = with("", &rules[..2]).unwrap();
    assert_eq!(faults(&model), [(FindingKind::Gap, vec![])]);
    assert_eq!(model.check()[0].region, r#"a not in ([], ["x","y"])"#);
}

#[test]
fn a_type_that_contains_itself_is_followed_as_far_as_it_is_used() {
    let age = r#"<itemComponent name="age"><typeRef>number</typeRef><allowedValues><text>[0..9]</text></allowedValues></itemComponent>"#;
    let types = format!(
        r#"<itemDefinition name="tP">{age}<itemComponent name="boss"><typeRef>tP</typeRef></itemComponent></itemDefinition>"#
    );
    let with = |text, test| read("", &[types.clone(), input("p", "tP"), testing((text, ""), test)].concat()).unwrap();
    assert_eq!(with("p.age", "> 1").input_names(), ["p.age"]);
    let model = with("p.boss.boss.age", "> 10");
    assert_eq!(model.input_names(), ["p.age", "p.boss.boss.age", "p.boss.age"]);
    assert_eq!(model.generate(Goal::Rules).covered, 1);
}

#[test]
fn any_space_in_a_name_matches_any_other() {
    for (declared, used) in
        ["net pay", "net\u{a0}pay"].into_iter().cartesian_product(["net\n  pay", "net\u{a0}pay", "net pay"])
    {
        let model = read("", &[input(declared, "number"), testing((used, "number"), "> 1")].concat()).unwrap();
        assert_eq!((model.input_names(), model.warnings.len()), (vec![declared.to_owned()], 0));
    }
}

#[test]
fn a_list_of_one_and_its_item_stand_for_each_other() {
    let typed = |kind: &str, policy| {
        let variable = format!(r#"<variable name="d" typeRef="{kind}"/><decisionTable"#);
        input("a", "number")
            + &decision("d", policy, ("a", "number"), &[("> 1", "5")]).replace("<decisionTable", &variable)
    };
    let next = requiring("d", &decision("e", FIRST, ("d", "number"), &[("> 1", "1"), ("-", "2")]));
    let model = read("", &(typed("number", r#"hitPolicy="COLLECT""#) + &next)).unwrap();
    assert_eq!(outputs(&model, r#"{"a":2}"#), r#"{"d":5,"e":1}"#);
    assert_all_fire(&model);

    let next = requiring("d", &decision("e", FIRST, ("count(d)", "number"), &[("1", "1"), ("-", "2")]));
    let model = read("", &(typed("number", r#"hitPolicy="COLLECT""#) + &next)).unwrap();
    assert_eq!(outputs(&model, r#"{"a":2}"#), r#"{"d":5,"e":1}"#);
    assert_all_fire(&model);

    let list = r#"<itemDefinition name="numbers" isCollection="true"><typeRef>number</typeRef></itemDefinition>"#;
    let model = read("", &(typed("numbers", FIRST) + list)).unwrap();
    assert_eq!([2, 0].map(|a| outputs(&model, &format!(r#"{{"a":{a}}}"#))), [r#"{"d":[5]}"#, r#"{"d":null}"#]);
}

#[test]
fn a_column_of_whole_numbers_has_no_gap_between_them() {
    let gaps = |column| faults(&read("", &decision("d", "", column, &[("<= 1", "1"), (">= 2", "2")])).unwrap()).len();
    assert_eq!(
        [("a", "integer"), ("a", "number"), ("floor(a)", "number"), ("abs(a)", "number")].map(gaps),
        [0, 1, 0, 1]
    );
}

#[test]
fn only_a_table_that_nothing_invokes_is_tested_by_itself() {
    let knowledge = |name: &str, logic: &str| {
        let logic = format!(r#"<encapsulatedLogic><formalParameter name="p"/>{logic}</encapsulatedLogic>"#);
        format!(r#"<businessKnowledgeModel name="{name}">{logic}</businessKnowledgeModel>"#)
    };
    let table = testing(("p", "number"), "> 5").replace(r#"<decision id="d" name="d">"#, "").replace("</decision>", "");
    let formula = "<literalExpression><text>p + 1</text></literalExpression>";
    let model = read("", &(knowledge("grade", &table) + &knowledge("next", formula))).unwrap();
    assert_eq!(outputs(&model, r#"{"p":6}"#), r#"{"grade":1}"#);
}
