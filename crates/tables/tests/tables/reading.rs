//! What cells and layouts mean.

use fewest_tables::{Format, Goal, Model, Value};

use super::sheet;

fn outputs(model: &Model, inputs: &str) -> String {
    model.evaluate(&Value::from_json(inputs).unwrap()).outputs.to_string()
}

#[test]
fn sheets_read_as_the_analyst_meant_them() {
    let sheets = [
        "ratio,kind,fee\n< 0.5,gold,1.5\n>= 0.5,-,2",
        "Fees for 2025\n\nratio;kind;fee\n;;\n< 0,5;“gold”;1,5\n\n≥ 0,5;;2\n;;",
        "Hit policy: first\n,Conditions,,Actions,\nRule,ratio,kind,fee,Notes\n1,< 50%,'gold',1.5,cheap\n2,any,-,2,",
        "Conditions,R1,R2\nratio < 0.5,Y,N\nkind,gold,-\nActions\nfee = 1.5,X,\nfee = 2,,X",
    ];
    for text in sheets {
        let model = sheet(text);
        assert_eq!(outputs(&model, r#"{"ratio":0.49,"kind":"gold"}"#), r#"{"fee":1.5}"#, "{text}");
        assert_eq!(outputs(&model, r#"{"ratio":0.5,"kind":"gold"}"#), r#"{"fee":2}"#, "{text}");
    }
    let bands = sheet("age,since,band\n18-25,>= 01.02.2024,young\n26+,-,old");
    assert_eq!(outputs(&bands, r#"{"age":25,"since":"2024-02-01"}"#), r#"{"band":"young"}"#);
    assert_eq!(outputs(&bands, r#"{"age":25,"since":"2024-01-31"}"#), r#"{"band":null}"#);
}

#[test]
fn expressions_have_their_feel_values() {
    let cases = [
        ("0.1 + 0.2", "0.3"),
        ("decimal(10 / 4, 0) + 2 ** 3", "10"),
        (r#"if 3 in [1..3) then "in" else upper case("out")"#, r#""OUT""#),
        (r#"date("2024-01-31") + duration("P1M")"#, r#""2024-02-29""#),
        (r#"date("2024-03-01") - date("2024-02-28")"#, r#""P2D""#),
        ("sum(for n in [1, 2, 3][item > 1] return n * n)", "13"),
        ("1 / 0 + 1", "null"),
    ];
    for (expression, value) in cases {
        assert_eq!(outputs(&sheet(&format!("a\tr\n-\t{expression}")), "{}"), format!(r#"{{"r":{value}}}"#));
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let cases = [
        ("a,r\n< 1,x\n[1..,y", "row 3, column 1"),
        ("a,r\n1,x\n2,y\n1O,z", "`1O` is text"),
        ("a,r\n\"> 1,000\",x", "may mark thousands"),
        ("a,r\n> 01/02/2024,x", "day or the month"),
        ("a,r\n< today(),x", "the function `today` is not supported"),
    ];
    for (text, part) in cases {
        let error = Model::decode("t.csv", text.as_bytes(), Some(Format::Sheet)).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn computed_conditions_are_solved() {
    let model = sheet("Conditions,1,2\ndebt / income > 0.43,Y,N\ndebt + income = 12345,Y,Y\nActions\nrefuse,X,");
    let generated = model.generate(Goal::Rules);
    assert_eq!((generated.tests.len(), generated.covered), (2, 2));
}

#[test]
fn boundaries_are_both_sides_of_every_limit() {
    let tests = sheet("a,r\n< 0.25,x\n[0.25..3],y").generate(Goal::Boundaries).tests;
    let mut values: Vec<String> = tests.iter().map(|test| test.inputs.get("a").unwrap().to_string()).collect();
    values.sort();
    assert_eq!(values, ["0.24", "0.25", "3", "3.01"]);
}
