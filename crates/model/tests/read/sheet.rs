use fewest_logic::Value;
use fewest_model::{Diagnostics, Grid, Model, Source, Syntax, parse_model, read_model};
use rust_xlsxwriter::Workbook;

use super::{allowed, brief, declared, meaning, text};

const CLEAN: &str = "os,size,on,Constraints\nlinux,1,TRUE,\"os in [mac, bsd] => size > 1\"\nmac,2.5,FALSE\nbsd\n";

fn sheet(text: &str) -> Result<Model, Diagnostics> {
    parse_model(&Source::new("model", text), Some(Syntax::Sheet))
}

#[test]
fn columns_may_be_ragged_and_keep_their_types() {
    let space = sheet(CLEAN).unwrap().space;
    assert_eq!(declared(&space), "os: linux mac bsd; size: 1 2.5; on: TRUE FALSE");
    assert_eq!(space.domains()[1..], [[Value::Int(1), Value::Real(2.5)], [Value::Bool(true), Value::Bool(false)]]);
    assert!(!allowed(&space).contains("mac 1"));
}

#[test]
fn files_as_people_save_them_give_the_same_model() {
    let semicolons = "os;size;on;constraints\nlinux;1;TRUE;os in [mac, bsd] => size > 1\nmac;2.5;FALSE;\nbsd;;;";
    let variants = [
        semicolons.to_owned(),
        semicolons.replace(';', "\t"),
        semicolons.replace(';', " ; "),
        format!("sep=|\n{}", semicolons.replace(';', "|")),
        format!("Plan, second draft\n{semicolons}"),
        format!("Plan,,,\nOwner,QA,,\n,,,\n{CLEAN}"),
        CLEAN.replace('\n', "\r\n\r\n"),
        CLEAN.replace("size >", "SIZE >"),
        format!("```csv\n{CLEAN}```"),
        CLEAN.lines().map(|line| format!(",{line},\n")).collect(),
        "os,size,on\nlinux,1,TRUE\nmac,2.5,FALSE\nbsd\n\nConstraints:\n\"os in [mac, bsd] => size > 1\"".to_owned(),
    ];
    for variant in variants {
        assert_eq!(meaning(sheet(&variant).unwrap().space), meaning(sheet(CLEAN).unwrap().space), "{variant}");
    }
}

#[test]
fn numbers_stay_text_unless_they_print_alike_or_are_computed_with() {
    let table = "version,price,constraints\n1.1,1.50,version == 1.10 => price * 2 > 3\n1.10,2.00\n~0";
    let space = sheet(table).unwrap().space;
    assert_eq!(space.domains(), [vec![text("1.1"), text("1.10"), text("0")], vec![Value::Real(1.5), Value::Real(2.0)]]);
    assert_eq!(allowed(&space), "1.1 1.50, 1.1 2.00, 1.10 2.00, ~0 1.50, ~0 2.00");
}

#[test]
fn damaged_tables_are_refused() {
    let error = |text| brief(&sheet(text).unwrap_err().0[0]);
    assert!(error("a,b\n1,2\n3,4,5").starts_with("3:5 this cell has no name above it"));
    assert!(error("a,b\n1,\"2\n3,4").starts_with("2:3 the quotes of this cell"));
    assert!(error("a,b\n1, \"2, 3\"").starts_with("2:3 the quotes of this cell"));
    assert!(error("a,b,a\n1,2,3").starts_with("1:5 there is already a parameter `a`"));
}

#[test]
fn a_decimal_comma_never_fails_a_comparison_silently() {
    for (constraint, rows) in [
        ("size > 2", "2,5, 10,25"),
        ("size <= 2,5", "1, 2,5"),
        ("size = 2,5", "2,5"),
        ("size * 2 > 5,5", "10,25"),
        ("size in [1,1]", "1"),
    ] {
        let model = sheet(&format!("size;constraints\n1;{constraint}\n2,5\n10,25")).unwrap();
        assert_eq!(allowed(&model.space), rows, "{constraint}");
    }
    for (text, value) in [
        ("size;constraints\n1;size > 2\n2,500", "2,500"),
        ("size;constraints\n1.000;size > 2\n2,5", "2,5"),
        ("size,constraints\n1,size > 2\n\"2,5\"", "2,5"),
    ] {
        let error = brief(&sheet(text).unwrap_err().0[0]);
        assert!(error.contains(&format!("the value `{value}` of `size` is not a number")), "{error}");
    }
}

#[test]
fn a_number_that_could_mean_two_is_never_compared_as_text() {
    for (text, value) in [
        ("a;b;constraints\n0,500;x;a > 2,125\n2,125\n10,500", "2,125"),
        ("a;b;constraints\n1.000;2,5;a > b\n500", "1.000"),
        ("a;b;constraints\n10,5;2,500;a < b\n1,250;0,5", "1,250"),
    ] {
        let error = brief(&sheet(text).unwrap_err().0[0]);
        assert!(error.contains(&format!("`{value}`")), "{error}");
    }
}

#[test]
fn a_negative_value_may_be_of_another_type() {
    assert_eq!(sheet("size\n1\n~many").unwrap().space.domains(), [[Value::Int(1), text("many")]]);
}

#[test]
fn doubtful_cells_give_warnings() {
    let warnings: Vec<_> = sheet("Owner,QA\n\na,b,c\n1,#REF!,3").unwrap().warnings.iter().map(brief).collect();
    assert_eq!(
        warnings,
        [
            "1:7 this row is taken for a title, and row 3 for the header",
            "4:3 this looks like a failed formula, but is taken as a value"
        ]
    );
}

#[test]
fn cells_know_their_places() {
    let grid = Grid::parse(Source::new("grid", "a;\"b\n\"\"c\"\n\n;\n1,5; é \n")).unwrap();
    let cells = grid.rows.iter().flat_map(|row| row.cells.iter().map(|cell| (row.line, cell)));
    let cells: Vec<_> = cells.map(|(line, cell)| (line, &*cell.text, &grid.source.text()[cell.span.clone()])).collect();
    assert_eq!(cells, [(1, "a", "a"), (1, "b\n\"c", "\"b\n\"\"c\""), (5, "1,5", "1,5"), (5, "é", "é")]);
}

fn workbook(constraint: &str) -> Result<Model, Diagnostics> {
    let mut workbook = Workbook::new();
    let table = workbook.add_worksheet();
    table.write(0, 0, "Plan").unwrap().write_row(2, 1, ["os", "size", "on"]).unwrap();
    table.write_column(3, 1, ["linux", "mac", "bsd"]).unwrap().write_column(3, 2, [1.0, 2.5]).unwrap();
    table.write_column(3, 3, [true, false]).unwrap();
    workbook.add_worksheet().set_name("Constraints").unwrap().write(1, 2, constraint).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    workbook.save(file.path()).unwrap();
    read_model(file.path(), None)
}

#[test]
fn a_workbook_gives_the_same_model_and_names_faulty_cells() {
    let read = workbook("os in [mac, bsd] => size > 1").unwrap().space;
    assert_eq!(meaning(read), meaning(sheet(CLEAN).unwrap().space));
    let shown = workbook("os == max").unwrap_err().to_string();
    assert!(shown.contains("[Constraints]:2") && shown.contains("in cell C2"), "{shown}");
}

#[test]
fn a_constraint_below_the_values_never_becomes_one() {
    let values = "OS,RAM\nWin,1\nMac,2\n\n";
    let beside = sheet(&format!("{values}Constraints,OS = Win => RAM > 1")).unwrap().space;
    assert_eq!(allowed(&beside), "Win 2, Mac 1, Mac 2");
    for constraint in ["OS = Win => RAM > 1", "IF [OS] = 'Win' THEN [RAM] > 1"] {
        let errors = sheet(&format!("{values}{constraint}")).unwrap_err();
        assert!(brief(&errors.0[0]).starts_with("5:1 this looks like a constraint"), "{errors}");
    }
    assert_eq!(declared(&sheet(&format!("{values}os => 1")).unwrap().space), "OS: Win Mac os => 1; RAM: 1 2");
}

#[test]
fn a_row_for_each_parameter_is_refused_with_the_right_layout() {
    for text in ["Parameter,Values\nOS,\"Win, Mac\"", "Factor,Level 1,Level 2\nOS,Win,Mac", "OS,Win,Mac,BSD\nRAM,1,2"] {
        assert!(brief(&sheet(text).unwrap_err().0[0]).contains("give each parameter a column"), "{text}");
    }
}

#[test]
fn names_and_values_that_look_the_same_are_the_same() {
    let model = sheet("Taille\u{a0}max,Pays,Constraints\n1,Pe\u{301}rou,Pays = Pérou => `Taille max` > 1\n2").unwrap();
    assert_eq!(allowed(&model.space), "2 Pe\u{301}rou");
}
