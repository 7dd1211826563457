//! What counts as a difference, and how it is shown.

use fewest_model::Criteria;
use fewest_run::{Compare, Comparison, End, Execution, Output, STDOUT};

fn excerpt(criteria: &Criteria, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Option<String> {
    let printing = |bytes: &[u8]| Execution {
        outputs: [(STDOUT.to_owned(), Output::new(bytes))].into(),
        ..Execution::ended(End::Exit(0))
    };
    let comparison = Comparison::new(criteria.clone()).unwrap();
    comparison.difference(&printing(old.as_ref()), &printing(new.as_ref())).unwrap().map(|own| own.excerpt)
}

#[test]
fn a_tolerance_is_for_numbers_and_nothing_else() {
    let criteria = Criteria { tolerance: Some(0.1), ..Criteria::default() };
    let near = [("1.0", "1.1"), ("x=1e-9, y=2", "x=0, y=2.05"), ("|  0.00|", "| -0.00|"), ("1.00ms", "1.01ms")];
    let wide = [("a= 9.99 b=1-2-3", "a=10.00 b=1-2-3.05"), ("1,2;3 x", "1.05,2;3.05 x"), ("7", "  7")];
    for (old, new) in near.into_iter().chain(wide) {
        assert_eq!(excerpt(&criteria, old, new), None, "{old} and {new}");
    }
    for (old, new) in [
        ("1.0", "1.11"),
        ("v1.1", "v1.10"),
        ("2.1.1", "2.1.10"),
        ("1 2", "1 2 3"),
        ("1\n", "1"),
        ("1\n", "1\n1\n"),
        ("a 1", "b 1"),
        ("12,3", "12;3"),
        ("x1.0 5", "x1.05 5"),
        ("1.05 a", "1.0 b"),
        ("1.05 2 ", "1.0 2"),
        ("1.0e5", "1.05e5"),
        ("10.0", "1"),
        ("0.0", "nan"),
        ("1e999", "2e999"),
        ("-1", "1"),
        ("90071992547409920", "90071992547409921"),
    ] {
        assert!(excerpt(&criteria, old, new).is_some(), "{old} and {new}");
    }
    assert_eq!(
        excerpt(&criteria, "1\n2\n3\n", "1.01\n2.5\n3.01\n").unwrap(),
        "@@ line 2: -expected +actual @@\n-2\n+2.5"
    );
}

#[test]
fn a_relative_tolerance_scales() {
    let criteria = Criteria { relative_tolerance: Some(0.01), ..Criteria::default() };
    assert_eq!(excerpt(&criteria, "1000 1e-9", "1009 1.005e-9"), None);
    assert!(excerpt(&criteria, "1e-9", "2e-9").is_some());
}

#[test]
fn masks_apply_to_each_line_of_any_bytes() {
    let criteria = Criteria { masks: vec!["^took .*$".to_owned(), "0x[0-9a-f]+".to_owned()], ..Criteria::default() };
    assert_eq!(excerpt(&criteria, b"\xff\r\ntook 1 s\r\nat 0x1f", b"\xff\r\ntook 22 ms\r\nat 0xbeef"), None);
    assert!(excerpt(&criteria, "it took 1", "it took 2").is_some());
    assert_eq!(excerpt(&criteria, "at 0x1f", "at [masked]"), None);
    assert!(excerpt(&criteria, "at 0x1f", "at 0x1f 0x2").is_some());
}

#[test]
fn an_excerpt_is_short_and_shows_the_difference_wherever_it_is() {
    let exact = Criteria::default();
    let (lines, line) = ("same\n".repeat(100_000), "x".repeat(100_000));
    let shown = |old: String, new: String| excerpt(&exact, old, new).unwrap();
    assert_eq!(
        shown(format!("{lines}a\n{lines}"), format!("{lines}b\n{lines}")),
        "@@ line 100001: -expected +actual @@\n-a\n+b"
    );
    let long = shown(format!("{line}OLD{line}"), format!("{line}NEW{line}"));
    assert!(long.contains("xOLDx") && long.contains("xNEWx") && long.len() < 400, "{long}");
    let all = shown("a\n".repeat(5000), "b\n".repeat(5000));
    assert!(all.contains("-a") && all.contains("+b") && all.lines().count() <= 10, "{all}");
    assert!(shown("a\n".into(), "a\r\n".into()).ends_with("-a\n+a\\r"));
    assert!(shown("a\n".into(), "a".into()).ends_with("+a (no newline)"));
    assert_eq!(shown("\0ab".into(), "\0ac".into()), "binary data, 3 bytes each; the first difference is at byte 2");
}
