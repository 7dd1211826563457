use super::{allowed, assert_refused, declared, errors, space, warnings};

fn model(constraints: &str) -> String {
    format!("Model m Parameters: a: Boolean b: Boolean c: Boolean Constraints: {constraints}")
}

#[test]
fn every_kind_of_parameter_is_read() {
    let model = "/* heading */ Model m\nParameters :\n a : Boolean; // flag\n b: { v1 v2 }\n\
                 c: {16MP, \"x y\", -3}\n d: [-4..4] step 4\n e: [1 .. 2] step: {FALSE, TRUE}";
    let wanted = "a: true false; b: v1 v2; c: 16MP x y -3; d: -4 0 4; e: 1 2; step: FALSE TRUE";
    assert_eq!(declared(&space(model)), wanted);
}

#[test]
fn each_spelling_of_an_operator_means_the_same() {
    let rows = |constraint: &str| allowed(&space(&model(&format!("# {constraint} #"))));
    assert_eq!(rows("a & !b | c -> b <-> a"), rows("a AND not b OR c => b <=> a"));
    assert_eq!(rows("a == TRUE && b != false || c"), rows("a = true and b or c"));
}

#[test]
fn implications_group_to_the_left() {
    let rows = |constraint: &str| allowed(&space(&model(&format!("# {constraint} #"))));
    assert_eq!(rows("a => b => c"), rows("(a => b) => c"));
    assert_eq!(rows("a <=> b => c"), rows("(a <=> b) => c"));
    assert_eq!(rows("!a = b"), rows("(!a) = b"));
}

#[test]
fn a_word_that_is_no_value_anywhere_is_an_error() {
    let model = |constraint| format!("Model m Parameters: p: {{v1 v2}} q: {{v3}} Constraints: # {constraint} #");
    assert_eq!(warnings(&model("p != v3")).len(), 1);
    assert_refused(&model("p != v4"), "`p` has no value `v4`");
}

#[test]
fn one_reading_reports_each_faulty_constraint() {
    let found = errors(&model("\n# a and #\n# b #\n# dd #\n# a"));
    assert_eq!(found.iter().map(|error| &error[..4]).collect::<Vec<_>>(), ["2:9 ", "4:3 ", "5:4 "]);
    assert_refused("Model m Parameters: a: [5 .. 1]", "a range must go up");
    assert_refused("Model m Parameters: a: [-9223372036854775808 .. 9223372036854775807]", "the limit is");
}

#[test]
fn a_value_may_hold_hyphens() {
    let space =
        space("Model m Parameters: cpu: {x86-64, arm-v8-a} n: {1-2 3 -4} Constraints: # cpu = x86-64 => n != 1-2 #");
    assert_eq!(declared(&space), "cpu: x86-64 arm-v8-a; n: 1-2 3 -4");
    assert_eq!(allowed(&space), "x86-64 3, x86-64 -4, arm-v8-a 1-2, arm-v8-a 3, arm-v8-a -4");
}
