//! Inputs that are too deep or too large. Without its limit, each overflows the stack, or takes minutes or gigabytes.

use fewest_fuzz::{BETWEEN_PARTS, Reader};

const DEEP: usize = 20_000;

const DMN: &str = r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/">"#;

fn nested(opener: &str, core: &str, closer: &str) -> String {
    opener.repeat(DEEP) + core + &closer.repeat(DEEP)
}

/// Copies of `text`, with each one's number for `@` and the next for `@@`.
fn numbered(text: &str, count: usize) -> String {
    (0..count).map(|at| text.replace("@@", &(at + 1).to_string()).replace('@', &at.to_string())).collect()
}

fn read(reader: &str, input: &str) -> Result<(), String> {
    Reader::named(reader).unwrap().read(input.as_bytes())
}

#[track_caller]
fn assert_refused(reader: &str, input: &str, part: &str) {
    let refusal = read(reader, input).unwrap_err();
    assert!(refusal.contains(part) && refusal.len() < 5000, "{reader}: {refusal:.1000}");
}

#[test]
fn deep_expressions_are_refused() {
    for expression in [nested("(", "a", ")"), nested("- ", "a", ""), nested("", "a", " + a")] {
        assert_refused(
            "toml",
            &format!("constraints = ['{expression} > 1']\n[parameters]\na = [1, 2]"),
            "limit of 200",
        );
        assert_refused("feel", &expression, "the limit of 40");
        assert_refused("zen", &expression, "the limit of 40");
    }
    assert_refused("pict", &format!("a: 1, 2\n{};", nested("(", "[a] = 1", ")")), "limit of 200");
    assert_refused("mcdc", &format!("x = {}", nested("~(", "a", ")")), "limit of 200");
    assert_refused("technique", &format!("[award]\ncombine = '{}'", nested("(", "1", ")")), "at most 400 symbols");
    assert_refused(
        "art",
        &format!("capsule C {{ statemachine {{ {} }}; }};", nested("state A {", "", "};")),
        "limit of 50",
    );
}

#[test]
fn deep_and_long_code_is_opaque() {
    let blocks = [nested("{", "", "}"), nested("if (n) ", "n = 1;", ""), format!("n = {};", nested("(", "n", ")"))];
    for code in blocks.into_iter().chain([";".repeat(9 << 20)]) {
        assert_eq!(read("javascript", &code), Ok(()));
        match code.len() > 8 << 20 {
            true => assert_refused("cpp", &code, "limit of 8 MiB"),
            false => assert_eq!(read("cpp", &code), Ok(())),
        }
    }
}

#[test]
fn every_reader_of_xml_has_the_same_limits() {
    let declared = |value: &str| format!("<!DOCTYPE a [<!ENTITY e '{value}'>]>");
    for (reader, root) in [("scxml", "scxml"), ("xmi", "XMI"), ("dmn", "definitions"), ("acts", "System")] {
        let file = |head: &str, content: &str| format!("<?xml version='1.0'?>{head}<{root}>{content}</{root}>");
        assert_refused(reader, &file("", &nested("<a>", "", "</a>")), "nested deeper than the limit of 200");
        assert_refused(reader, &file("", &format!("<a {}/>", numbered("b@='' ", 1001))), "limit of 1000 attributes");
        assert_refused(reader, &file(&declared(&nested("<a>", "", "</a>")), "&e;"), "limit of 200 tags");
        assert_refused(reader, &file(&declared(&"a".repeat(DEEP)), &"&e;".repeat(DEEP)), "limit of 128 MiB");
        let laughs = numbered(&format!("<!ENTITY e@ '{}'>", "&e@@;".repeat(10)), 9);
        assert_refused(reader, &file(&format!("<!DOCTYPE a [{laughs}<!ENTITY e9 'ha'>]>"), "&e0;"), "limit of 128 MiB");
    }
    assert_eq!(read("scxml", &(declared("idle") + "<scxml initial='&e;'><state id='&e;'/></scxml>")), Ok(()));
}

#[test]
fn long_chains_are_refused() {
    let conditions =
        |count| format!("[parameters]\np0.flag = 'a'\n{}", numbered("p@@ = { flag = 'a', when = 'p@' }\n", count));
    assert_eq!(read("toml", &conditions(1000)), Ok(()));
    assert_refused("toml", &conditions(1001), "limit of 1000 conditions");
    assert_refused(
        "dmn",
        &format!("{DMN}{}</definitions>", numbered("<decision id='@'/>", 5001)),
        "limit of 5000 decisions",
    );
    let nodes = |nodes: &str| {
        format!(r#"{{"edges":[{{"sourceId":"i","targetId":"e"}}],"nodes":[{nodes}{{"id":"i","type":"inputNode"}}]}}"#)
    };
    assert_refused("jdm", &nodes(&numbered(r#"{"id":"@","type":"outputNode"},"#, 5000)), "limit of 5000 nodes");
    let field = format!(r#"{{"key":"{}","value":"1"}}"#, nested("a.", "a", ""));
    let node = format!(r#"{{"id":"e","type":"expressionNode","content":{{"expressions":[{field}]}}}},"#);
    assert_refused("jdm", &nodes(&node), "limit of 40 parts");
}

#[test]
fn what_doubles_at_each_step_comes_to_an_end() {
    for (first, step) in [("[1]", "[a@, a@]"), ("\"ab\"", "replace(a@, \"\", a@)"), ("[\"a\"]", "concatenate(a@, a@)")]
    {
        let entries = numbered(&format!("a@@: {step}, "), if step.starts_with('r') { 6 } else { 23 });
        assert_eq!(read("feel", &format!("{{a0: {first}, {entries}z: 1}}.z")), Ok(()));
    }
    let header = format!("struct S0 {{ int a; }}; {}", numbered("struct S@@ : S@, S@ {}; ", 40));
    assert_eq!(read("cpp", &["s.a = 1;", "true", "S40 s;", &header].join(BETWEEN_PARTS)), Ok(()));
}

#[test]
fn what_a_small_file_repeats_is_counted() {
    let strings = format!("<sst><si><t>{}</t></si></sst>", "a".repeat(1 << 20));
    let sheet =
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", "<row><c t='s'><v>0</v></c></row>".repeat(DEEP));
    assert_refused("workbook", &[sheet, strings].join(BETWEEN_PARTS), "limit of 128 MiB");
    assert_refused("records", &format!("mode: set\n{}", numbered("@.go:1.1,600000.1 1 1\n", 1000)), "more lines");
    assert_refused(
        "records",
        &format!("<report><package name='{}'/></report>", "a".repeat(DEEP)),
        "limit of 4096 bytes",
    );
}

#[test]
fn a_row_of_countless_cells_is_refused() {
    assert_refused("sheet", &format!("a,b\n{}", ",".repeat(50_000_001)), "limit of 50000000 cells");
}

#[test]
fn a_message_quotes_only_the_ends_of_a_huge_word() {
    assert_refused("mcdc", &format!("x = {}", "9".repeat(1 << 20)), "99 ... 99");
}
