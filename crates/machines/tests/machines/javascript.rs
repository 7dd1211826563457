//! JavaScript means what ECMAScript says, and what is not understood is never guessed at.

use serde_json::{Value as Json, json};

use crate::support::{chart, findings, played};

/// The arguments of an output that has the value of `expression` after `script`.
fn output(script: &str, expression: &str) -> Json {
    let expression = expression.replace('&', "&amp;").replace('<', "&lt;");
    let body = format!(
        "<script><![CDATA[{script}]]></script>
         <state id='a'><onentry><send event='out' target='#_parent'><param name='x' expr=\"{expression}\"/></send></onentry></state>"
    );
    played(&chart(&body), "")[0]["outputs"][0]["args"].clone()
}

#[test]
fn expressions_have_their_standard_values() {
    let cases = [
        ("'' + [1 ** NaN, parseInt('2', -1), 'aba'.lastIndexOf('a', 'x')]", json!("NaN,NaN,2")),
        ("1 + 2 * 3 - 7 / 2", json!(3.5)),
        ("[-7 % 3, 2 ** 10, 0x1f, 1e3, ~5, 1 << 31, -9 >> 1]", json!([-1, 1024, 31, 1000, -6, -2147483648_i64, -5])),
        ("'a' + 1 + 2 + [1, [2, 3]] + null + true", json!("a121,2,3nulltrue")),
        ("['3' * '4', '3' + 4, '10' < '9', '10' < 9, true + true]", json!([12, "34", true, false, 2])),
        (
            "[0 == '', null == 0, null == undefined, 1 === '1', NaN == NaN, [] == '']",
            json!([true, false, true, false, false, true]),
        ),
        ("[0 || 'x', 1 && 2, null ?? 3, 0 ?? 3, !'', 1 ? 'y' : 'n']", json!(["x", 2, 3, 0, true, "y"])),
        (
            "'' + [0.1 + 0.2, 1 / 0, 1e21, 1e-7, 9007199254740992 + 1, -0]",
            json!("0.30000000000000004,Infinity,1e+21,1e-7,9007199254740992,0"),
        ),
        (
            "[Math.round(-2.5), Math.round(2.5), Math.max(1, 7, 3), Math.abs(-2), Math.floor(-0.5)]",
            json!([-2, 3, 7, 2, -1]),
        ),
        (
            "[parseInt('12px'), parseInt('ff', 16), parseFloat('1.5e1x'), Number(' 7 '), isNaN('x')]",
            json!([12, 255, 15, 7, true]),
        ),
        (
            "['a.b.c'.lastIndexOf('.'), 'hello'.substr(-3, 2), 'hello'.substring(3, 1), 'hello'.slice(1, -1)]",
            json!([3, "ll", "el", "ell"]),
        ),
        (
            "['é'.length, 'abc'[1], [4, 5].includes(5), [1, 2].join('-'), typeof null, `${1 + 1}\\x41`]",
            json!([1, "b", true, "1-2", "object", "2A"]),
        ),
        ("[({a: {b: 2}}).a['b'], ({}).a?.b === undefined, eval('(3)*(4)')]", json!([2, true, 12])),
    ];
    for (expression, value) in cases {
        assert_eq!(output("", expression), json!({"x": value}), "{expression}");
    }
}

#[test]
fn statements_and_functions_run() {
    let cases = [
        ("var x = 0; for (let i = 0; i < 9; i++) { if (i == 2) continue; if (i == 5) break; x += i }", json!(8)),
        ("var x = 5; var y = x++ + ++x; x = [x, y]", json!([7, 12])),
        ("var x = f(5); function f(n) { var x = n; return n < 2 ? 1 : x * f(n - 1) }", json!(120)),
        (
            "var x = ''; for (const k of [1, 2, 3]) switch (k) { case 1: x += 'a'; default: x += 'b'; break; case 3: x += 'c' }",
            json!("abbc"),
        ),
        ("var x = 0; do { x++ } while (false); while (x < 40) x *= 3", json!(81)),
        (
            "var a = {n: [1]}, b = a, c = a.n; b.m = 2; c.push(7); function g(o) { o.n[0]++ } g(b); var x = a",
            json!({"n": [2, 7], "m": 2}),
        ),
    ];
    for (script, value) in cases {
        assert_eq!(output(script, "x"), json!({"x": value}), "{script}");
    }
}

#[test]
fn what_opaque_code_may_write_is_left_out_of_expectations() {
    for script in [
        "var x = Math.random()",
        "var x = 1; try { x = 2 } finally {}",
        "var x = 1; if (host()) x = 2",
        "var x = [1]; host(x)",
        "function f() { var y = [1]; try { y.pop() } finally {} return y } var x = f()",
        "var x = [1]; function f(y) { new Host(y) } f(x)",
        "var x = [1], y = x; y.sort()",
        "var x = 1; [1].forEach(function () { x++ })",
        "var x = 1; function f() { if (Date.now()) return; x = 2 } f()",
        "var x = 1; eval('x = 2')",
        "var x = fromTheHost",
    ] {
        assert_eq!(output(script, "x"), json!({}), "{script}");
    }
    assert_eq!(output("var x = 1, y = host(x); if (y) y = 2", "x"), json!({"x": 1}));
}

#[test]
fn a_transition_behind_an_opaque_guard_is_undecided() {
    let machine = chart("<state id='a'><transition event='e' cond='lucky()' target='b'/></state><final id='b'/>");
    assert_eq!(played(&machine, "e").len(), 1);
    assert_eq!(
        findings(&machine),
        [
            "undecided: no test has taken transition a:e->b: the way there depends on `lucky()` (c.scxml:1)",
            "undecided: no test has entered state b: the way there depends on `lucky()` (c.scxml:1)",
            "opaque: `lucky()` calls `lucky`",
        ]
    );
}

#[test]
fn an_endless_loop_around_an_opaque_guard_is_reported_with_its_place() {
    let body = "<state id='a'><transition cond='host()' target='a'/><transition target='a'/></state> <state id='b'><transition event='go' target='a'/></state>";
    let found = findings(&chart(body)).join("\n");
    assert!(found.contains("a step reaches the bound") && !found.contains(":0"), "{found}");
}

#[test]
fn runaway_code_ends_at_a_named_bound() {
    let deep = format!("var x = {}1{}", "(".repeat(5000), ")".repeat(5000));
    for (script, finding) in [
        ("while (true) {}", "the bound of 1000000 operations"),
        ("function f() { f() } f()", "the bound of 500 nested calls"),
        ("var x = 'a'; for (;;) x += x", "the bound of 65536 bytes"),
        ("var x = []; for (;;) x = [x, x]", "the bound of 65536 bytes"),
        (&deep, "is nested too deeply"),
    ] {
        let found = findings(&chart(&format!("<script>{script}</script><final id='a'/>")));
        assert!(found[0].contains(finding), "{found:?}");
    }
}
