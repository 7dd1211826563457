//! Summaries as a Markdown parser reads them, and pages of damaged data.

use fewest_report::{Card, Cards, Curves, Line, List, Page};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

const MARKUP: [&str; 16] = [
    "<img src=x>",
    "`",
    "```",
    "\n",
    "\n# ",
    "**a**",
    "_b_",
    "[c](d)",
    "@all",
    "#1",
    "www.e.org",
    "https://f.org",
    ":tada:",
    "|",
    "\\",
    " ",
];

fn page_with(text: &str) -> Page {
    let (own, pair) = (|| text.to_owned(), || vec![(text.to_owned(), text.to_owned())]);
    let mut page = Page::new("run", text, text, false);
    page.warnings.push(own());
    let card = Card { label: "Cause 1".to_owned(), title: own(), summary: own(), excerpt: own(), ..Card::default() };
    page.add(Cards::new(text, [Card { values: pair(), facts: pair(), commands: pair(), ..card }]));
    page.add(List::new("Missing", ["a", "b"], [[own(), own()]]));
    page.add(Curves::over_tests("Coverage", "pair", 1, vec![Line::of_gains(text, [1]); 2], 1));
    page
}

/// The elements of a summary but for code spans, and its text outside any code.
fn parsed(markdown: &str) -> (Vec<String>, String) {
    let (mut elements, mut prose, mut is_code) = (Vec::new(), String::new(), false);
    for event in Parser::new_ext(markdown, Options::all()) {
        is_code = matches!(event, Event::Start(Tag::CodeBlock(_))) || is_code && event != Event::End(TagEnd::CodeBlock);
        match event {
            Event::Text(text) if !is_code => prose += &text,
            Event::Text(_) | Event::Code(_) => {}
            other => elements.push(format!("{other:?}")),
        }
    }
    (elements, prose)
}

#[test]
fn no_markup_changes_what_a_summary_is_made_of() {
    let expected = parsed(&page_with("plain").markdown()).0;
    for [a, b, c] in itertools::iproduct!(MARKUP, MARKUP, MARKUP).map(<[&str; 3]>::from) {
        let summary = page_with(&format!("{a}{b}x{c}")).markdown();
        let (elements, prose) = parsed(&summary);
        assert_eq!(elements, expected, "{summary}");
        assert!(["@", "#", "www.", "://", ":tada:", "<"].iter().all(|own| !prose.contains(own)), "{summary}");
    }
}

#[test]
fn a_summary_fits_a_comment() {
    let mut page = page_with(&"long line ".repeat(500).repeat(3).replace("ne l", "\n"));
    page.sections = page.sections.iter().cycle().take(900).cloned().collect();
    assert!((50_000..65_536).contains(&page.markdown().len()));
}

fn machine() -> Value {
    let state =
        |id: &str, parent: Option<&str>| json!({"id": id, "parent": parent, "kind": "state", "status": "covered"});
    let edge = |id: &str, source: Option<&str>, target: &str, status: &str| {
        let kind = if source.is_some() { "external" } else { "initial" };
        json!({"id": id, "kind": kind, "source": source, "targets": [target], "label": id, "status": status})
    };
    let states = [state("off", None), state("on", None), state("low", Some("on")), state("high", Some("on"))];
    let transitions = [
        edge("init", None, "off", "covered"),
        edge("press", Some("off"), "low", "covered"),
        edge("turn", Some("low"), "high", "covered"),
        edge("cut", Some("on"), "off", "missing"),
    ];
    let test = |steps: &[&str]| {
        let steps: Value = steps.iter().map(|own| json!({"event": own, "transitions": [own]})).collect();
        json!({"id": "1", "machine": "lamp", "start": {"transitions": ["init"]}, "steps": steps})
    };
    let machines = [json!({"name": "lamp", "states": states, "transitions": transitions})];
    json!({"version": 1, "kind": "machine", "machines": machines, "tests": [test(&["press"]), test(&["press", "turn"])]})
}

#[test]
fn a_machine_is_summed_up_by_what_its_tests_leave_out() {
    let summary = Page::of_json("lamp.json", machine().to_string().as_bytes()).unwrap().markdown();
    assert!(summary.contains("3 of 4 transitions covered") && summary.contains("50% after 1 test"), "{summary}");
    assert!(summary.ends_with("- `on → off cut`\n"), "{summary}");
}

fn numbers_in(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, own)| numbers_in(own, format!("{path}/{at}"), found))
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, own)| numbers_in(own, format!("{path}/{name}"), found))
        }
        Value::Number(_) | Value::Null => found.push(path),
        _ => {}
    }
}

#[test]
fn a_page_with_any_wrong_number_is_drawn_or_refused() {
    let page = Page::of_json("lamp.json", machine().to_string().as_bytes()).unwrap();
    assert_eq!(Page::of_json("", page.json().as_bytes()).unwrap(), page);
    let (whole, mut places, mut drawn) = (serde_json::from_str::<Value>(&page.json()).unwrap(), Vec::new(), 0);
    numbers_in(&whole, String::new(), &mut places);
    for (place, number) in itertools::iproduct!(&places, [0, 1, 2, u64::MAX]) {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(place).unwrap() = json!(number);
        if let Ok(page) = Page::of_json("", damaged.to_string().as_bytes()) {
            drawn += usize::from(page.html().ends_with("</html>\n") && page.markdown().contains("lamp"));
        }
    }
    assert!(drawn > 2 * places.len());
}
