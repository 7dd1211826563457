//! What only xlsx files have.

use fewest_model::Diagnostics;
use fewest_tables::Model;
use rust_xlsxwriter::{Format, Workbook, Worksheet};

use super::{assert_all_fire, outputs, warns};

/// A workbook with a sheet for each text, of which `edit` changes the first.
fn workbook(sheets: &[&str], edit: impl FnOnce(&mut Worksheet)) -> Result<Model, Diagnostics> {
    let mut workbook = Workbook::new();
    for text in sheets {
        let rows = text.lines().map(|line| line.split(','));
        workbook.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    }
    edit(workbook.worksheet_from_index(0).unwrap());
    Model::decode("t.xlsx", &workbook.save_to_buffer().unwrap(), Some(fewest_tables::Format::Sheet))
}

fn merged(text: &str, groups: &[(u32, u16, u32, u16, &str)]) -> Model {
    let merge = |sheet: &mut Worksheet| {
        for &(top, left, bottom, right, text) in groups {
            sheet.merge_range(top, left, bottom, right, text, &Format::new()).unwrap();
        }
    };
    workbook(&[text], merge).unwrap()
}

#[test]
fn merged_cells_belong_to_each_rule_that_they_cover() {
    let groups =
        [(0, 0, 0, 2, "Fees"), (2, 0, 3, 0, "gold"), (3, 2, 4, 2, "2"), (4, 0, 5, 0, "tin"), (6, 0, 6, 2, "Draft")];
    let model = merged("\ntier,age,out: d\n,< 18,1\n,>= 18\n,< 18\n,>= 18,4", &groups);
    let rules: Vec<String> = model.tables()[0].written.rules.iter().map(|rule| rule.join(" ")).collect();
    assert_eq!(rules, ["gold < 18 1", "gold >= 18 2", "tin < 18 2", "tin >= 18 4"]);

    let model =
        merged("Conditions,1,2,3,4\nmember\nbig,Y,N,Y,N\nActions\nd,1,2,3,4", &[(1, 1, 1, 2, "Y"), (1, 3, 1, 4, "N")]);
    assert_eq!(outputs(&model, r#"{"member":false,"big":false}"#), r#"{"d":4}"#);
    assert_all_fire(&model);

    let model = merged(",,b,r\n,,< 1,1", &[(0, 0, 0, 1, "a"), (1, 0, 1, 1, "gold")]);
    assert_eq!(model.input_names(), ["a", "b"]);
}

#[test]
fn a_formula_without_a_result_is_named() {
    // As openpyxl saves `=1+1`.
    let error = Model::decode("t.xlsx", include_bytes!("uncomputed.xlsx"), None).unwrap_err().to_string();
    assert!(error.contains("the formula in B2 has no stored result"), "{error}");
}

#[test]
fn hours_beyond_a_day_make_a_column_of_durations() {
    let hours = |sheet: &mut Worksheet| {
        for (row, days) in [(1, 1.5), (2, 0.25)] {
            sheet.write_number_with_format(row, 1, days, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
        }
    };
    let model = workbook(&["a,out: r\n< 1\n>= 1"], hours).unwrap();
    assert_eq!([0, 1].map(|a| outputs(&model, &format!(r#"{{"a":{a}}}"#))), [r#"{"r":"P1DT12H"}"#, r#"{"r":"PT6H"}"#]);
}

#[test]
fn sheets_may_use_each_other_in_any_order_but_not_in_a_cycle() {
    let link = |from: usize, to: usize| format!("r{from},out: r{to}\n< 1,0\n>= 1,1");
    let read = |sheets: Vec<String>| workbook(&sheets.iter().map(String::as_str).collect::<Vec<_>>(), |_| {});
    assert_eq!(read(vec![link(1, 0), link(3, 2), link(2, 1)]).unwrap().input_names(), ["r3"]);
    assert!(read(vec![link(1, 0), link(0, 1)]).unwrap_err().to_string().contains("in a cycle"));
    assert!(read(vec![String::new(); 1001]).unwrap_err().to_string().contains("limit of 1000 sheets"));
}

#[test]
fn a_cover_is_passed_over_but_a_plain_table_that_is_used_is_not() {
    let sheets = ["Author,QA\nVersion,3", "zip,zone\n1,home\n2,abroad", "zone,out: r\nhome,1\nabroad,2"];
    let model = workbook(&sheets, |_| {}).unwrap();
    assert_eq!((model.input_names(), model.tables().len()), (vec!["zip".to_owned()], 2));
    assert!(warns(&model, "[Sheet1] does not look like a decision table"));
}
