use fewest_logic::Value;
use fewest_model::{Group, PictDeclarations, PictOptions, Source};

use super::{allowed, assert_refused, declared, errors, parse, space, text, warnings};

#[test]
fn values_have_aliases_weights_and_negatives() {
    let space = space("# comment\nA @ 3: a | b (10), ~ c|d, e (x), f # g,\nB, <a>, <C>\n$R: ok");
    assert_eq!(declared(&space), "A: a|b ~c|~d e (x) f # g ; B: a|b ~c|~d e (x) f # g  <C>; $R: ok");
    let first = &space.parameters[0];
    assert_eq!((first.strength, first.choices[0].weight, first.choices[1].is_negative), (Some(3), 10, true));
    assert_eq!(first.choices[1].value, text("c"));
    assert!(space.parameters[2].is_result);
}

#[test]
fn the_default_is_the_first_valid_value() {
    assert_eq!(space("A: ~0, 1, 2").parameters[0].default, 1);
}

#[test]
fn numbers_that_would_lose_their_spelling_are_text_but_compare_by_size() {
    let space = space("A: 1, 2.5\nB: 007, 1.10, 0x10\n[B] > 2 AND [A] < [B];");
    assert_eq!(space.domains(), [vec![Value::Int(1), Value::Real(2.5)], vec![text("007"), text("1.10"), text("0x10")]]);
    assert_eq!(allowed(&space), "1 007, 1 0x10, 2.5 007, 2.5 0x10");
}

#[test]
fn a_repeated_value_counts_once() {
    assert_eq!(declared(&space("A: a, b, a|c")), "A: a|c b");
    assert_eq!(warnings("A: a, b, a"), ["1:1 `A` lists `a` more than once; it counts as one value"]);
}

#[test]
fn constraints_mean_what_they_do_in_pict() {
    let cases = [
        ("[N] = 1 OR [N] = 2 AND [T] = \"AB\";", "1 ab, 1 ~b], 2 ab"),
        ("[N] > 0 AND NOT [N] = 1 AND [T] = \"ab\";", "2 ab"),
        ("if[n]=1then[t]like\"A?\"else[T]not in{\"ab\"};", "1 ab, 2 ~b]"),
        ("IF\n# a comment\n[T] >= \"B\\]\"\nTHEN [N] <> 1e0;", "1 ab, 2 ab, 2 ~b]"),
        ("IF IsNegative() THEN [N] = 1; IF IsPositive(T) THEN [N] = 2;", "1 ~b], 2 ab"),
    ];
    for (constraints, rows) in cases {
        assert_eq!(allowed(&space(&format!("N: 1, 2\nT: ab, ~b]\n{constraints}"))), rows, "{constraints}");
    }
    assert_eq!(allowed(&space("A: a, B\nB: A, b\n[A] = [B];")), "a A, B b");
}

#[test]
fn options_change_the_separators_and_the_case() {
    let options =
        PictOptions { value_separator: ';', alias_separator: '/', negative_prefix: '!', is_case_sensitive: true };
    let source = Source::new("model", "a: x,y; X/z; !n\nA: 1\n{a; A}\n[a] <> \"X\";");
    let space = PictDeclarations::parse(&source, options).unwrap().with_constraints().unwrap().space;
    assert_eq!(declared(&space), "a: x,y X|z !n; A: 1");
    assert_eq!(allowed(&space), "x,y 1, !n 1");
}

#[test]
fn submodels_are_groups() {
    let groups = space("A: 1\nB: 1\nC: 1\n{ c, A, a } @ 2\n{B}").groups;
    let group = |parameters, strength| Group { parameters, strength, is_submodel: true };
    assert_eq!(groups, [group(vec![2, 0], Some(2)), group(vec![1], None)]);
    assert_refused("Size: 1\n{ Sise }", "2:3 there is no parameter `Sise` (did you mean `Size`?)");
    assert_refused("A: 1\n{A} @ 2", "size of the group");
}

#[test]
fn a_name_that_starts_with_if_is_a_parameter() {
    assert_eq!(declared(&space("Iface: eth[0], eth[1]")), "Iface: eth[0] eth[1]");
}

#[test]
fn space_inside_brackets_belongs_to_the_name() {
    assert_refused("Size: 1\n[Size ] = 1;", "no parameter `Size ` (did you mean `Size`?)");
    assert_refused("Size: 1\nIF IsPositive( Size ) THEN [Size] = 1;", "no parameter `Size `");
}

#[test]
fn a_leading_not_is_never_taken_for_a_parameter() {
    assert_refused("A: 1, 2, 3\nNOT [A] IN {1, 2};", "the first constraint must start with");
}

#[test]
fn one_reading_reports_each_faulty_constraint() {
    assert_eq!(
        errors("Size: 1, 2\nIF [Sise] = 1 THEN [Size] = 2;\n[Size] = \"1\";\n[Size] = 1"),
        [
            "2:4 there is no parameter `Sise` (did you mean `Size`?)",
            "3:10 `Size` holds numbers, but is compared with text (numbers are written without quotes)",
            "4:11 expected `AND`, `OR` or the `;` that ends a constraint",
        ]
    );
}

#[test]
fn a_value_that_matches_nothing_is_a_warning() {
    assert_eq!(
        warnings("OS: Linux, Mac | OSX\n[OS] <> \"Linus\";\n[OS] <> \"osx\";"),
        [
            "2:9 `OS` has no value `Linus` (did you mean `Linux`?)",
            "3:9 `osx` is an alias, which no constraint matches (use the value's first name, `Mac`)",
        ]
    );
}

#[test]
fn an_error_shows_its_line() {
    let shown = parse("Größe: 1, 2\n[Größe] > 0 AND [Grüße] = 1;").unwrap_err().to_string();
    let wanted = "\
error: there is no parameter `Grüße`
 --> model:2:17
  |
2 | [Größe] > 0 AND [Grüße] = 1;
  |                 ^^^^^^^
  |
  = help: did you mean `Größe`?";
    assert_eq!(shown, wanted);
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    let nested = |depth| format!("A: 1, 2\n{}[A] = 1{};", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(allowed(&space(&nested(200))), "1");
    assert_refused(&nested(50_000), "limit of 200 levels");
    assert_eq!(allowed(&space(&format!("A: 1, 2\n[A] = 1{};", " OR [A] = 1".repeat(5_000)))), "1");
}

#[test]
fn names_and_values_that_look_the_same_are_the_same_unless_both_are_listed() {
    assert_eq!(allowed(&space("Paper\u{a0}size: Le\u{301}gal, A4\n[Paper size] <> \"Légal\";")), "A4");
    assert_eq!(allowed(&space("Name: e\u{301}, é\n[Name] <> \"é\";")), "e\u{301}");
}

#[test]
fn slips_that_would_pass_for_parameters_or_values_are_named() {
    assert_refused("OS: Win, Mac,\n  Linux, BSD\nRAM: 1", "2:3 this line seems to go on with the values above it");
    assert_refused("A: 1\nIF A = 1 THEN A > 0;", "puts names in brackets");
    assert_refused("A: 1\n[A] = 1;\nB: 1", "declare all parameters above");
    let slips = [
        ("OS,RAM\nWin,1\nMac,2", "1:1 this line has no `:`, so `OS` is taken for a parameter's name"),
        ("OS: Win, Mac # desktop", "1:14 this is taken for part of a value"),
        ("OS: Win; Mac", "1:5 this is taken for a single value"),
    ];
    for (text, wanted) in slips {
        assert!(matches!(&warnings(text)[..], [only] if only.starts_with(wanted)), "{:?}", warnings(text));
    }
    assert!(warnings("Language: C#, F#\nMark: #, a;b").is_empty());
}

#[test]
fn json_and_yaml_do_not_pass_for_pict() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("matrix.yml", "os: [linux, mac]"), ("model.json", "{\"os\": [1, 2],\n\"n\": [3]}")] {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        assert!(fewest_model::read_model(&path, None).unwrap_err().to_string().contains("model cannot be a ."));
        assert!(fewest_model::read_model(&path, Some(fewest_model::Syntax::Pict)).is_ok());
    }
}
