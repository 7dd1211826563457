//! Suites are written as the contract says, and read back however they were saved.

use fewest_logic::{Level, Value};
use fewest_model::{
    Choice, Parameter, PartialRow, Source, Space, Suite, SuiteFile, SuiteFormat, parse_model, parse_suite,
};
use itertools::Itertools;
use serde_json::{Value as Json, json};

const FORMATS: [SuiteFormat; 6] = {
    use SuiteFormat::*;
    [Tsv, Csv, Json, Markdown, Xlsx, Github]
};

/// Texts that mean something to one format or another.
const AWKWARD: [&str; 59] = [
    "```",
    "",
    " ",
    "  ",
    "\t",
    "\n",
    "\r\n",
    "\r",
    " a",
    "a ",
    "a",
    "A",
    "a\tb",
    "a\nb",
    "a,b",
    "a;b",
    "\"",
    "\"a\"",
    "5\"",
    "'",
    "'a",
    "|",
    "a|b",
    "\\",
    "\\|",
    "a\\",
    "`a`",
    "*",
    "**a**",
    "_a_",
    "a_b",
    "<br>",
    "<b>",
    "&amp;",
    "[a](b)",
    "#",
    "# a",
    "---",
    "|---|",
    "=1+1",
    "'=1+1",
    "-5",
    "+3",
    "-O2",
    "@SUM(A1)",
    "?",
    "~a",
    "1",
    "1.0",
    "01",
    "true",
    "TRUE",
    "null",
    "_x000D_",
    "日本語",
    "\u{1b}[0m",
    "{\"a\":1}",
    "sep=;",
    "Configuration #1:",
];

fn model(text: &str) -> Space {
    parse_model(&Source::new("model.pict", text), None).unwrap().space
}

fn of_texts(name: &str, texts: &[&str]) -> Parameter {
    Parameter::new(name, texts.iter().map(|&text| Choice::new(Value::Text(text.into()), text)).collect())
}

fn every_row(space: &Space) -> Vec<PartialRow> {
    space.parameters.iter().map(|each| (0..each.choices.len() as Level).map(Some)).multi_cartesian_product().collect()
}

fn written(space: &Space, rows: &[PartialRow], format: SuiteFormat) -> String {
    String::from_utf8(Suite::new(space, rows).write(space, format).unwrap()).unwrap()
}

fn read(space: &Space, text: &str) -> SuiteFile {
    parse_suite("suite", text.as_bytes(), space).unwrap()
}

/// The suite in `text`, as it prints again, without the header.
fn reread(space: &Space, text: &str) -> String {
    let file = read(space, text);
    assert!(file.strays.is_empty(), "{:?}", file.strays);
    let csv = String::from_utf8(file.suite.write(space, SuiteFormat::Csv).unwrap()).unwrap();
    csv.lines().skip(1).join(" ")
}

fn assert_reads_back(space: &Space, rows: &[PartialRow]) {
    let suite = Suite::new(space, rows);
    for format in FORMATS {
        let bytes = suite.write(space, format).unwrap();
        let shown =
            if format == SuiteFormat::Xlsx { format!("{space:?}") } else { format!("{:?}", str::from_utf8(&bytes)) };
        let file = parse_suite("suite", &bytes, space).unwrap_or_else(|error| panic!("{format:?} {shown}\n{error}"));
        assert!(file.suite == suite, "{format:?} {shown}\n{:?} {:?} {:?}", file.suite, file.strays, file.warnings);
        assert!(file.strays.is_empty() && file.warnings.is_empty(), "{format:?} {shown}");
    }
}

#[test]
fn every_format_reads_back_to_the_same_rows_whatever_the_values() {
    let space = Space { parameters: vec![of_texts("a", &AWKWARD), of_texts("b", &AWKWARD)], ..Space::default() };
    assert_reads_back(&space, &every_row(&space));
}

#[test]
fn a_single_column_reads_back_whatever_the_values() {
    for (one, other) in AWKWARD.iter().circular_tuple_windows() {
        let space = Space { parameters: vec![of_texts("only", &[one, other])], ..Space::default() };
        assert_reads_back(&space, &[vec![Some(0)], vec![Some(0)], vec![Some(1)], vec![Some(0)]]);
    }
}

#[test]
fn every_format_reads_back_whatever_the_names() {
    let names = AWKWARD.iter().filter(|name| !name.trim().is_empty() && !name.contains('\r'));
    for name in names.chain(&["id", "values", "tests", "batch", "[a]"]) {
        let space = Space { parameters: vec![of_texts(name, &["x", "y"]), of_texts("z", &["x"])], ..Space::default() };
        assert_reads_back(&space, &every_row(&space));
    }
}

#[test]
fn aliases_negatives_numbers_and_results_read_back() {
    let space = model("a: x | ex | X, ~bad | worse, bad\nn: 3.1, 3.10, 0x10, 1 | one | 2, ~1, -0.5, 1e3\n$r: ok, no");
    let mut rows = every_row(&space);
    rows.iter_mut().step_by(3).for_each(|row| row[2] = None);
    assert_reads_back(&space, &rows);
}

#[test]
fn aliases_take_turns_and_an_open_cell_prints_a_question_mark() {
    let space = model("os: Windows | Win, Linux\n$ok: yes, no");
    let rows = [vec![Some(0), None], vec![Some(1), Some(0)], vec![Some(0), None], vec![Some(0), None]];
    assert_eq!(written(&space, &rows, SuiteFormat::Tsv), "os\t$ok\nWindows\t?\nLinux\tyes\nWin\t?\nWindows\t?\n");
}

#[test]
fn an_alias_that_means_another_value_is_never_written() {
    let space = model("a: x | y | z, y");
    assert_eq!(written(&space, &vec![vec![Some(0)]; 3], SuiteFormat::Tsv), "a\nx\nz\nx\n");
}

#[test]
fn a_value_that_the_model_repeats_reads_as_one() {
    assert_eq!(read(&model("a: x, y, x, X"), "a\nx\nX\nx\n").suite.rows(), [[Some(0)], [Some(2)], [Some(0)]]);
}

#[test]
fn json_has_a_version_ids_and_typed_values() {
    let space = model("python: 3.9, 3.10\ncores: 8, ~0\n$ok: yes, no");
    let text = written(&space, &[vec![Some(0), Some(0), Some(0)], vec![Some(1), Some(1), None]], SuiteFormat::Json);
    let mut json: Json = serde_json::from_str(&text).unwrap();
    for test in json["tests"].as_array_mut().unwrap() {
        assert_eq!(test.as_object_mut().unwrap().remove("id").unwrap().as_str().unwrap().len(), 16);
    }
    let first = json!({"values": {"python": "3.9", "cores": 8}, "expect": {"$ok": "yes"}});
    let second = json!({"values": {"python": "3.10", "cores": 0}, "expect": {}, "spelled": {"cores": "~0"}});
    assert_eq!(json, json!({"version": 1, "tests": [first, second]}));
}

#[test]
fn an_id_depends_on_the_inputs_alone_and_copies_get_a_suffix() {
    let ids = |text: &str, suite: &str| read(&model(text), suite).suite.ids(&model(text));
    let before = ids("a: x, y\nb: 1, 2", "a,b\nx,1\ny,1\nx,1");
    let after = ids("b: 3, 2, 1\n$r: ok\na: y, x", "a,b,$r\ny,1,ok\nx,1,ok");
    assert_eq!([&after[1], &after[0], &format!("{}-2", after[1])], [&before[0], &before[1], &before[2]]);
    assert_ne!(before[0], before[1]);
    // Stored results are filed under these ids, so the hash must never change.
    assert_eq!(before[0], blake3::hash(b"1:a1:x1:b1:1").to_hex()[..16]);
}

#[test]
fn a_matrix_is_one_line_and_keeps_numbers_that_would_print_differently() {
    let space = model("python: 3.9, 4.0\nos: linux");
    let matrix = written(&space, &every_row(&space), SuiteFormat::Github);
    let jobs = r#"{"python":3.9,"os":"linux"},{"python":"4.0","os":"linux"}"#;
    assert_eq!(matrix, format!("{{\"include\":[{jobs}]}}\n"));
}

#[test]
fn a_matrix_never_has_more_than_256_jobs() {
    let space = model(&format!("n: {}", (0..1000).join(", ")));
    for (tests, jobs) in [(256, 256), (257, 129), (1000, 250)] {
        let rows = &every_row(&space)[..tests];
        let matrix = written(&space, rows, SuiteFormat::Github);
        assert_eq!(serde_json::from_str::<Json>(&matrix).unwrap()["include"].as_array().unwrap().len(), jobs);
        assert_eq!(read(&space, &matrix).suite.rows(), rows);
    }
}

#[test]
fn a_workbook_holds_only_text() {
    use calamine::{Data, Reader, Xlsx};
    let space = model("a: =1+1, 007");
    let bytes = Suite::new(&space, &every_row(&space)).write(&space, SuiteFormat::Xlsx).unwrap();
    let mut workbook = Xlsx::new(std::io::Cursor::new(bytes)).unwrap();
    let cells = workbook.worksheet_range("Tests").unwrap().cells().map(|cell| cell.2.clone()).collect_vec();
    assert_eq!(cells, ["a", "=1+1", "007"].map(|text| Data::String(text.into())));
    assert!(workbook.worksheet_formula("Tests").unwrap().is_empty());
}

#[test]
fn a_sheet_kept_by_hand_gives_the_same_tests() {
    let space = model("OS: Linux, Windows | Win\nFast Mode: true, false\nGain: 1, 0.5, 2000, ~-1");
    let sheet = "\u{feff}Release tests, spring;;\r\n;;\r\ngain;os;fast_mode\r\n1.0; LINUX ;TRUE\r\n;;\r\n# later\r\n\
                 0,5;win;FALSE\r\ngain;os;fast_mode\r\n2,000;;true\r\n-1;*;False\r\n50%;Linux\r\n";
    let expected = "Linux,true,1 Win,false,0.5 ?,true,2000 ?,false,~-1 Linux,?,0.5";
    assert_eq!(reread(&space, sheet), expected);
    assert_eq!(read(&space, sheet).lines, [4, 7, 9, 10, 11]);
    assert!(read(&space, sheet).holds_more);
}

#[test]
fn dates_and_accents_are_read_as_other_programs_save_them() {
    let space = model("Début: 2024-01-31, 2024-03-04, 2024-04-03\nPays: Pérou");
    for date in ["1/31/2024", "31/01/2024", "31.01.2024", "2024/1/31", "1/31/24", "31-Jan-24", "January 31, 2024"] {
        assert_eq!(reread(&space, &format!("De\u{301}but;Pays\n{date};Pe\u{301}rou")), "2024-01-31,Pérou");
    }
    assert_eq!(read(&space, "Début;Pays\n3/4/2024;Pérou\n30/1/2024;Pérou").strays.len(), 2);
}

#[test]
fn a_cell_that_fits_two_values_is_not_guessed() {
    let space = model("n: 1.000, 1000\nv: 3.10, 3.100\nc: ab, AB\nk: k");
    let strays = read(&space, "n;v;c;k\n1,000;3.1;Ab;k").strays;
    assert_eq!(strays.iter().map(|stray| &stray.written).collect_vec(), ["1,000", "3.1", "Ab"]);
}

#[test]
fn the_output_of_pict_and_acts_is_read() {
    let space = model("os: linux, \"mac\"\nbits: 32, 64");
    let outputs = [
        "os\tbits\nlinux\t64\n\"mac\"\t?\n",
        r#"[[{"key":"os","value":"linux"},{"key":"bits","value":"64"}],[{"key":"os","value":"\"mac\""}]]"#,
        r#"[{"os": "linux", "bits": 64}, {"os": "mac", "bits": null}]"#,
        "# ACTS Test Suite Generation\n#  '*' represents don't care value\nos,bits\nlinux,64\nmac,*\n",
        "# Number of parameters: 2\n\nConfiguration #1:\n\n1 = os=linux\n2 = bits=64\n\n-----\n\n\
         Configuration #2:\n\n1 = os=mac\n2 = bits=*\n",
        "# Tests\n\nOS | Bits\n:-|-:\n**linux** | `64`\nmac |\n\nDone.\n",
    ];
    for output in outputs {
        assert_eq!(read(&space, output).suite.rows(), [[Some(0), Some(1)], [Some(1), None]], "{output}");
    }
}

#[test]
fn unknown_columns_and_values_are_placed_and_the_nearest_name_is_given() {
    let space = model("OS: Linux, Windows\nBrowser: Edge\nCores: 1, 2");
    let file = read(&space, "OS,Browsr,Cores\nLinux,Edge,1\nWindos,Edge,2\nTotal: 2\n");
    let place =
        |diagnostic: &fewest_model::Diagnostic| diagnostic.place.as_ref().map(|place| (place.line, place.column));
    let [stray] = &file.strays[..] else { panic!("{:?}", file.strays) };
    assert_eq!((stray.test, place(&stray.diagnostic)), (1, Some((3, 1))));
    assert_eq!(stray.diagnostic.help.as_deref(), Some("did you mean `Windows`?"));
    assert_eq!(file.warnings.iter().map(place).collect_vec(), [Some((4, 1)), Some((1, 4))]);
    assert_eq!(file.warnings[1].help.as_deref(), Some("did you mean `Browser`?"));
    assert_eq!((file.suite.tests.len(), file.absent), (2, vec![1]));
}

#[test]
fn a_file_that_is_no_suite_is_refused_with_the_cause() {
    let space = model("OS: Linux\nCores: 1");
    let cases = [
        ("", "is empty"),
        ("Linux,1\nLinux,1", "no header"),
        ("OS,Cores,OS\nLinux,1,Linux", "two columns stand for `OS`"),
        ("{\"version\": 2, \"tests\": []}", "version 1"),
        ("{\"tests\": [{\"OS\": \"Linux\"", "not a suite in JSON"),
        ("{\"rows\": []}", "\"tests\""),
        ("[{\"Browser\": 1}]", "no header"),
    ];
    for (text, cause) in cases {
        let error = parse_suite("suite", text.as_bytes(), &space).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_damaged_file_never_panics() {
    let space = model("os: linux, 日本 | =1+1\nbits: 32, ~6|4");
    for format in FORMATS.into_iter().filter(|&format| format != SuiteFormat::Xlsx) {
        let text = written(&space, &every_row(&space), format);
        for (at, _) in text.char_indices() {
            for insert in ["", "\"", "\n", "|", "[", "é"] {
                for damaged in [[&text[..at], insert].concat(), [&text[..at], insert, &text[at..]].concat()] {
                    match parse_suite("suite", damaged.as_bytes(), &space) {
                        Ok(file) => assert_eq!(file.lines.len(), file.suite.tests.len()),
                        Err(error) => assert!(error.to_string().starts_with("error")),
                    }
                }
            }
        }
    }
}

#[test]
fn a_large_file_reads_as_its_bytes_do() {
    let values = "a_long_first_value, the_second_value, \"quoted\" value";
    let text: String = (0..10).map(|at| format!("p{at}: {values}\n")).collect();
    let space = fewest_model::parse_model(&fewest_model::Source::new("m.pict", &text), None).unwrap().space;
    let row = |test: u32| (0..10).map(|at| Some((test / 3_u32.pow(at) % 3) as u16)).collect();
    let suite = Suite::new(&space, &(0..6000).map(row).collect::<Vec<_>>());
    let folder = tempfile::tempdir().unwrap();
    for (name, format) in [("s.csv", SuiteFormat::Csv), ("s.json", SuiteFormat::Json)] {
        let clean = String::from_utf8(suite.write(&space, format).unwrap()).unwrap();
        let (early, late) = clean.split_at(clean.len() / 2);
        let flawed = [late.replacen("second", "other", 1), late.replacen('\n', "\n\n", 1), late.replace("\n]}", "")];
        for text in flawed.iter().map(|late| format!("{early}{late}")).chain([clean.clone()]) {
            let path = folder.path().join(name);
            std::fs::write(&path, &text).unwrap();
            let whole = parse_suite(&path.display().to_string(), text.as_bytes(), &space);
            assert!(
                text.len() > 1 << 20
                    && format!("{:?}", fewest_model::read_suite(&path, &space)) == format!("{whole:?}")
            );
        }
    }
}

#[test]
fn a_large_file_keeps_its_unlisted_numbers() {
    let model = fewest_model::Source::new("m.toml", "parameters.gain = { min = 0.0, max = 1.0 }");
    let space = fewest_model::parse_model(&model, None).unwrap().space;
    let line = |test: usize| if test % 1300 == 700 { "0.123456\n" } else { "1.0000000000000000000\n" };
    let text: String = ["gain\n"].into_iter().chain((0..50_000).map(line)).collect();
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, &text).unwrap();
    let suite = fewest_model::read_suite(file.path(), &space).unwrap().suite;
    assert!(text.len() > 1 << 20 && suite.number(2000, 0).is_some());
    assert!(suite == parse_suite("s.csv", text.as_bytes(), &space).unwrap().suite);
}
