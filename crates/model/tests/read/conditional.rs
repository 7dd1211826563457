use fewest_logic::Value;

use super::{allowed, assert_refused, declared, space};

fn model(constraint: &str) -> String {
    let parameters = "tls = [false, true]\nv = { values = [2, 3], when = 'tls' }";
    format!("constraints = [{constraint}]\n[parameters]\n{parameters}")
}

#[test]
fn a_parameter_is_null_just_when_its_condition_fails() {
    let space = space(&model(""));
    assert_eq!(allowed(&space), "false n/a, true 2, true 3");
    assert_eq!(space.parameters[1].choices[2].value, Value::Null);
}

#[test]
fn a_parameter_does_not_apply_if_its_condition_is_undecided() {
    for condition in ["v != 2", "not v == 2", "v + 1 > 3", "v == 3 <=> tls"] {
        let nested = format!("{}\nearly = {{ values = ['on'], when = '{condition}' }}", model(""));
        assert_eq!(allowed(&space(&nested)), "false n/a n/a, true 2 n/a, true 3 on", "{condition}");
    }
}

#[test]
fn an_undecided_constraint_rules_nothing_out() {
    for constraint in ["'v == 3'", "'not v == 2'", "'v * 2 > 4'", "'v == 2 => not tls'", "'v in [3, null]'"] {
        assert_eq!(allowed(&space(&model(constraint))), "false n/a, true 3", "{constraint}");
    }
}

#[test]
fn the_decided_part_of_a_constraint_still_binds() {
    assert_eq!(allowed(&space(&model("'tls and v == 3'"))), "true 3");
    assert_eq!(allowed(&space(&model("'v != null'"))), "true 2, true 3");
    assert_eq!(allowed(&space(&model("'v == null <=> tls'"))), "");
}

#[test]
fn pict_models_can_state_conditions() {
    let model = "Disk: ssd, hdd\nRpm: 5400, 7200\nQuiet: on\n[Rpm] > 6000;\n\
                 [Rpm] APPLIES IF [Disk] = \"hdd\";\n[Quiet] applies if [Rpm] applies;";
    assert_eq!(allowed(&space(model)), "ssd n/a n/a, hdd 7200 on");
}

#[test]
fn the_mark_differs_from_the_real_values() {
    assert_eq!(declared(&space("A: 1\nB: N/A\n[B] APPLIES IF [A] = 1;")), "A: 1; B: N/A (n/a)");
}

#[test]
fn faulty_conditions_are_errors() {
    assert_refused(&model("'tls applies if v == 2'"), "depends on itself: `tls` on `v` on `tls`");
    assert_refused(&model("'tls applies if tls != null'"), "depends on itself: `tls` on `tls`");
    assert_refused(&model("'v applies if tls'"), "already has a condition");
    assert_refused(&model("'tls != null'"), "`tls` has no condition");
}
