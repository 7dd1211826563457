//! What cells and layouts mean.

use fewest_sampling::{Method, Points};
use fewest_tables::{Format, Goal, Model};

use super::{outputs, sheet};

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
        (r#"replace("ab", "(a)", "$1x")"#, r#""axb""#),
        (r#"replace("ab", "(a)", "$12\\$")"#, r#""a2$b""#),
        (r#"matches("é", "É", "i") and matches("é", "^\\w$")"#, "true"),
        ("flatten([[1, [2]], 3])", "[1,2,3]"),
        ("null > 1 or true", "true"),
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
        ("a;r\n< 1.000;1\n>= 1.000;2", "the point in `1.000`"),
        ("a,r\n< 20.000,1", "the point in `20.000`"),
        ("a;r\n< 1,000;1", "the comma in `1,000`"),
        ("a;r\n< 1,000;0,5\n-;2.5", "the comma in `1,000`"),
        ("a,r\n\"1,5\",1\n\"2,5\",2", "the comma in `1,5`"),
        ("a,b,r,Hit policy: first\n1,2,3", "a row of its own"),
        ("a,r\n> 01/02/2024,x", "day or the month"),
        ("a,out: r,out: r\n1,2,3", "gives `r` twice"),
        ("a,b,out: r\nelse,2,3", "only condition"),
        ("a,out: r\nY,1\nN,2\nX,3", "X may mean yes or any value"),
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

#[test]
fn marks_and_codes_keep_their_meaning() {
    let cases = [
        ("a,out: r\n< 1,x\n>= 1,y", r#"{"a":1}"#, r#""y""#),
        ("\"a: yes, no\",out: r\nyes,1\nno,2", r#"{"a":false}"#, "2"),
        ("a,out: r\nyes,1\nno,2\nnull,3", r#"{"a":true}"#, "1"),
        ("a,out: r\n01067,007\n10115,120", r#"{"a":"10115"}"#, r#""120""#),
        ("a: string,out: r\n10115,1", r#"{"a":"10115"}"#, "1"),
        ("a,out: r\ngold,1\notherwise,2", r#"{"a":"tin"}"#, "2"),
        ("ID,a,out: r\n1,< 5,1\n2,>= 5,2", r#"{"a":5}"#, "2"),
        ("F,a,out: r\n1.0,< 5,1\n2.0,-,2", r#"{"a":4}"#, "1"),
        ("a;out: r\n< 1,250;0,5\n>= 1,250;2", r#"{"a":2}"#, "2"),
        ("a;out: r\n< 1.125;0.5\n>= 1.125;2", r#"{"a":2}"#, "2"),
        ("a,out: r\n\"1,5\",1\n\"2,3,4\",2", r#"{"a":5}"#, "1"),
        ("Hit policy: priority\na,\"out: r: [10..20], [0..10)\"\n> 1,0\n> 2,15", r#"{"a":3}"#, "15"),
        ("a,out: r\n< 5,\n>= 5,", r#"{"a":4}"#, "null"),
    ];
    for (text, inputs, value) in cases {
        let model = sheet(text);
        assert_eq!(outputs(&model, inputs), format!(r#"{{"r":{value}}}"#), "{text}");
        assert_eq!(model.generate(Goal::Rules).covered, model.rule_count(), "{text}");
    }
    assert_eq!(sheet("a,out: r\n1-2-3,1").check()[0].region, r#"a not in ("1-2-3")"#);
}

#[test]
fn a_reading_that_was_assumed_is_told() {
    let cases = [
        ("a,b,r\n< 1,-,2", "`r` is taken for the output"),
        ("days,out: r\n< 1,dayz * 2", "`dayz`, so it is taken for one more input"),
        ("Hit policy: priority\na,out: r\n< 1,2", "the order of its rules decides"),
    ];
    for (text, part) in cases {
        assert!(sheet(text).warnings.iter().any(|own| own.message.contains(part)), "{text}");
    }
    assert!(sheet("a,b,out: r\n< 1,-,b * 2").warnings.is_empty());
}

#[test]
fn a_null_spreads_to_what_is_computed_from_it() {
    for rules in ["null,-,1\n> b,-,2\n<= b,-,3", "null,-,1\n\"null, > b\",> 5,1\n> b,-,1\n<= b,-,1"] {
        let model = sheet(&format!("Hit policy: any\na,b,out: r\n{rules}"));
        assert_eq!(model.generate(Goal::Rules).covered, model.rule_count(), "{rules}");
        assert!(model.check().iter().all(|finding| !finding.is_fault), "{:?}", model.check());
    }
    let model = sheet("Hit policy: first\na,out: r\nnull,1\n\"starts with(?, \"\"D\"\")\",2\n-,3");
    assert_eq!(model.generate(Goal::Rules).covered, 3);
}

#[test]
fn sampling_stops_with_the_point_that_fires_the_last_rule() {
    let model = sheet("a,r\n< 1,low\n[1..9],middle\n> 9,high");
    let mut sampler = fewest_tables::Sampler::new(&model);
    sampler.set_range("a", "0", "10").unwrap();
    let sample = |most| sampler.sample(Points::scrambled(Method::Sobol, 0), most).unwrap();
    let all = sample(1000);
    assert_eq!([all.missed.len(), sample(all.tests.len() - 1).missed.len()], [0, 1]);
}
