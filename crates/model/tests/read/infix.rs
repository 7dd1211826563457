use fewest_logic::Expr;
use fewest_model::Space;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{allowed, assert_refused, space};

fn model(parameters: &str, constraint: &str) -> String {
    format!("constraints = ['''{constraint} ''']\n[parameters]\n{parameters}")
}

#[test]
fn operators_have_their_usual_meaning() {
    let cases = [
        ("n + 2 * 3 == 7", "1"),
        ("n - 1 - 1 == 1", "3"),
        ("-n / 2 == -1 && n % 2 == 1", "3"),
        ("2 < n or -2 >= n", "-2, 3"),
        ("n in [1, 3,] and n not in [3]", "1"),
        ("n * n in [4]", "-2"),
        ("not n == 1 and n > 0", "3"),
        ("n == 1 | n == 3 & n > 1", "1, 3"),
        ("n > 0 <=> n > 1 => n < 0", "1"),
        ("n > 0 => n > 1 => n > 5", "-2, 1"),
        ("(n > 0) != (n > 1)", "1"),
        ("n <> 1.0 and n < 2.5e0;", "-2"),
        ("6 / (n - 1) != 3", "-2, 1"),
        ("-1 < n < 3", "1"),
        ("4 > n + 1 >= 0 > -5", "1"),
    ];
    for (constraint, rows) in cases {
        assert_eq!(allowed(&space(&model("n = [-2, 1, 3]", constraint))), rows, "{constraint}");
    }
}

#[test]
fn names_and_values_may_be_quoted_or_bare() {
    let parameters = "'page size' = ['A4', 'US letter', 'a\\b']\n'режим' = ['16MP', 'v1.2']";
    let cases = [
        ("`page size` == A4 and режим == 16MP", "A4 16MP"),
        ("'US letter' = `page size` AND режим = v1.2", "US letter v1.2"),
        ("`page size` = \"a\\b\" and режим < “v”", "a\\b 16MP"),
    ];
    for (constraint, rows) in cases {
        assert_eq!(allowed(&space(&model(parameters, constraint))), rows, "{constraint}");
    }
}

#[test]
fn a_bare_word_is_a_value_before_it_is_a_parameter() {
    let parameters = "slide = ['belt', 'none']\nbelt = ['fast', 'none']";
    assert_eq!(allowed(&space(&model(parameters, "slide == belt"))), "belt fast, belt none");
    assert_eq!(allowed(&space(&model(parameters, "slide == `belt`"))), "none none");
}

#[test]
fn a_test_against_constants_is_a_set_of_levels() {
    let condition = |constraint| space(&model("n = [5, 6, 7]", constraint)).constraints.remove(0).condition;
    assert_eq!(condition("n in [7, 5, 7]"), Expr::Among(0, vec![0, 2]));
    assert_eq!(condition("6 <= n"), Expr::Among(0, vec![1, 2]));
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("mode == \"fats\"", "1:27 `mode` has no value `fats` (did you mean `fast`?)"),
        ("mod == \"fast\"", "1:19 there is no parameter `mod` (did you mean `mode`?)"),
        ("size < sise", "there is no parameter `sise`"),
        ("size == 3", "`size` has no value `3` (the choices are `1`, `2`)"),
        ("mode", "neither true nor false"),
        ("size + 1", "expected a condition"),
        ("mode + 1 > 2", "holds text, not numbers"),
        ("(size > 1) in [true]", "but this is a condition"),
        ("mode > 2", "no value of `mode` is less or greater"),
        ("mode == size", "different kinds of value"),
        ("\"mode\" == \"fast\"", "`backticks`"),
        ("mode == \"fast", "nothing closes this \""),
        ("(size == 1", "expected an operator or `)`"),
        ("if size == 1 then mode == fast", "CONDITION => CONSEQUENCE"),
        ("", "expected a parameter or a value"),
    ];
    for (constraint, wanted) in cases {
        assert_refused(&model("mode = ['fast', 'slow']\nsize = [1, 2]", constraint), wanted);
    }
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    for (before, after) in [("(", ")"), ("not ", ""), ("", " <=> a"), ("a => ", ""), ("(a and ", ")"), ("a in [", "]")]
    {
        let nested = |depth| model("a = [true]", &format!("{}a{}", before.repeat(depth), after.repeat(depth)));
        assert_eq!(space(&nested(100)).constraints.len(), 1);
        assert_refused(&nested(20_000), "limit of 200 levels");
    }
    assert_eq!(allowed(&space(&model("a = [true, false]", &format!("a{}", " or a".repeat(5_000))))), "true");
}

/// A random condition over `a`, `b` and `c` with no more parentheses than it needs: its text, how tightly it
/// binds, and its truth table as eight bits.
fn condition(random: &mut Xoshiro256PlusPlus, depth: u32) -> (String, u8, u8) {
    let binding = if depth == 0 { 6 } else { random.random_range(1..=6) };
    let mut operand = |least: u8| {
        let (text, own, table) = condition(random, depth - 1);
        (if own < least { format!("({text})") } else { text }, table)
    };
    let (sign, left, right, join): (_, _, _, fn(u8, u8) -> u8) = match binding {
        1 => ("<=>", 1, 2, |left, right| !(left ^ right)),
        2 => ("=>", 3, 2, |left, right| !left | right),
        3 => ("or", 3, 4, |left, right| left | right),
        4 => ("and", 4, 5, |left, right| left & right),
        5 => {
            let (text, table) = operand(5);
            return (format!("not {text}"), binding, !table);
        }
        _ => {
            let (name, table) = [("a", 0xf0), ("b", 0xcc), ("c", 0xaa)][random.random_range(0..3)];
            return (name.to_owned(), binding, table);
        }
    };
    let (left, right) = (operand(left), operand(right));
    (format!("{} {sign} {}", left.0, right.0), binding, join(left.1, right.1))
}

fn truth_table(space: &Space) -> u8 {
    let holds = |row: &u16| space.constraints[0].condition.holds(&space.domains(), &[row >> 2, row >> 1 & 1, row & 1]);
    (0..8).filter(holds).map(|row| 1 << row).sum()
}

#[test]
fn printed_conditions_read_back_with_the_same_truth_table() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..300 {
        let (text, _, table) = condition(&mut random, 4);
        assert_eq!(truth_table(&space(&model("a.flag = ''\nb.flag = ''\nc.flag = ''", &text))), table, "{text}");
    }
}

#[test]
fn only_comparisons_that_go_one_way_form_a_chain() {
    assert_refused(&model("n = [1, 3]", "0 < n > 2"), "this is a condition");
    assert_refused(&model("n = [1, 3]", "(0 < n) < 2"), "this is a condition");
}
