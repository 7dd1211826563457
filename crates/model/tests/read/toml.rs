use fewest_logic::Value;
use fewest_model::Group;

use super::{assert_refused, declared, space, text};

#[test]
fn every_form_of_parameter_is_read() {
    let cases = [
        ("p = [1_000, 'a', true, 1.10]", "p: 1000 a true 1.10", 0),
        ("p = { values = ['a', 'b'], default = 'b' }", "p: a b", 1),
        ("p.args = { z = [], a = ['-a', '1'] }", "p: z a", 0),
        ("p = { flag = '-r', default = true }", "p: false true", 1),
        ("p = { min = -1, max = 1 }", "p: -1 0 1", 0),
        ("p = { min = 0, max = 9, step = 4, default = 5 }", "p: 0 4 5 8", 2),
        ("p = { min = -60.0, max = 12, default = 0 }", "p: -60.0 0.0 12.0", 1),
        ("p = { min = -0.1, max = 0.3, step = 0.1 }", "p: -0.1 0.0 0.1 0.2 0.3", 0),
        ("p = { min = 0, max = 9999999999, default = 7 }", "p: 0 7 9999999999", 1),
        ("p = { min = 1, max = 20, step = 2, scale = 'log' }", "p: 1 2 4 8 16", 0),
        ("p = { min = 0.001, max = 1, step = 10, scale = 'log' }", "p: 0.001 0.01 0.1 1.0", 0),
        ("p = { min = 0.0, max = 1.0, step = 0.6 }", "p: 0.0 0.6", 0),
    ];
    for (parameter, wanted, default) in cases {
        let space = space(&format!("[parameters]\n{parameter}"));
        assert_eq!((declared(&space).as_str(), space.parameters[0].default), (wanted, default));
    }
}

#[test]
fn values_keep_their_types() {
    let domains = space("[parameters]\np = [1, 1.5, '2', false]").domains();
    assert_eq!(domains, [[Value::Int(1), Value::Real(1.5), text("2"), Value::Bool(false)]]);
}

#[test]
fn weights_aliases_negatives_and_strengths_are_read() {
    let space = space(
        "strength = 1\ngroups = [{ parameters = ['p', 'q'], strength = 2 }]\n[parameters]\nq = [1]\n\
         [parameters.p]\nvalues = [0, 1]\nnegative = [0, 'x']\nweights = { 1 = 5 }\naliases = { 1 = ['one'] }\nstrength = 2",
    );
    let parameter = &space.parameters[1];
    assert_eq!(declared(&space), "q: 1; p: 0 1|one x");
    let marks: Vec<_> = parameter.choices.iter().map(|choice| (choice.is_negative, choice.weight)).collect();
    assert_eq!(marks, [(true, 1), (false, 5), (true, 1)]);
    assert_eq!((space.strength, parameter.strength, parameter.default), (Some(1), Some(2), 1));
    assert_eq!(space.groups, [Group { parameters: vec![1, 0], strength: Some(2), is_submodel: false }]);
}

#[test]
fn a_command_may_name_parameters() {
    let model =
        "command = ['run', '{p}', '{scratch}/{{p}']\nenv = { A = 'b' }\ntimeout = '1.5s'\n[parameters]\np.flag = '-p'";
    assert_eq!(declared(&space(model)), "p: false true");
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("constraint = []", "", "1:1 there is no key `constraint` here (did you mean `constraints`?)"),
        ("version = 2", "", "models of version 1"),
        ("strength = 0", "", "1 or more"),
        ("command = 'sort -r'", "", "one entry for each argument"),
        ("command = ['{mod}']", "", "did you mean `mode`?"),
        ("timeout = 5", "", "a length of time"),
        ("env = { A = 1 }", "", "expected text"),
        ("constraints = [\"mode == \\\"a\\\" or sise\"]", "", "1:34 there is no parameter `sise`"),
        ("", "constraints = ['mode == \"a\"']", "move it above `[parameters]`"),
        ("", "p = { value = [1] }", "did you mean `values`?"),
        ("", "p = { values = [1], flag = '-p' }", "just one of"),
        ("", "p = { values = ['fast'], default = 'fats' }", "did you mean `fast`?"),
        ("", "p = { min = 0, max = 1, scale = 'log' }", "must start above 0"),
        ("", "p = { min = 1 }", "`max` is missing"),
        ("", "p = { min = 1, max = 2, default = 3 }", "outside the range"),
        ("", "p = { min = 0, max = 9999999999, step = 2 }", "the limit is 65533"),
        ("", "p = { min = 0.0, max = 1e300, step = 1e-300 }", "the limit is 65533"),
        ("", "p = [nan]", "not finite"),
        ("", "p = []", "`p` has no values"),
        ("", "p = [1", "4:"),
    ];
    for (top, parameter, wanted) in cases {
        assert_refused(&format!("{top}\n[parameters]\nmode = ['a']\n{parameter}"), wanted);
    }
}
