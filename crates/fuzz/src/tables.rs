//! Decision tables, their languages and their suites.

use std::io::{Cursor, Write};

use fewest_model::SuiteFormat;
use fewest_tables::{Format, Goal, Model, Value};
use quick_xml::escape::escape;
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::{Outcome, parts, show};

/// Larger models are only evaluated once, as analysing them may rightly take long.
const MOST_ANALYSED_BYTES: usize = 8 << 10;

/// A value of each kind, for the expressions to work on.
const INPUTS: &str = r#"{"n":3.5,"s":"añb c","b":true,"d":"2024-02-29","l":[3,1,2],"r":{"x":1,"y":[{"z":null}]}}"#;

pub fn sheet(input: &[u8]) -> Outcome {
    show(Format::of("table.csv", input).map(|format| format!("{format:?}")));
    model("table.csv", input, Format::Sheet)
}

pub fn dmn(input: &[u8]) -> Outcome {
    model("table.dmn", input, Format::Dmn)
}

pub fn jdm(input: &[u8]) -> Outcome {
    model("table.json", input, Format::Jdm)
}

/// An output's expression, and then unary tests.
pub fn feel(input: &[u8]) -> Outcome {
    let [output, tests] = parts(input).map(|part| escape(part).into_owned());
    let rule = |tests: &str, output: &str| {
        format!(
            "<rule><inputEntry><text>{tests}</text></inputEntry><outputEntry><text>{output}</text></outputEntry></rule>"
        )
    };
    let rules = rule(&tests, &output) + &rule("-", &output);
    let table = format!(
        r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/"><decision id="a" name="a">
        <decisionTable hitPolicy="FIRST"><input><inputExpression><text>v</text></inputExpression></input>
        <output name="o"/>{rules}</decisionTable></decision></definitions>"#
    );
    dmn(table.as_bytes())
}

/// An output's expression, and then unary tests.
pub fn zen(input: &[u8]) -> Outcome {
    let [output, tests] = parts(input);
    let table = json!({
        "inputs": [{"id": "i", "field": "v"}],
        "outputs": [{"id": "o", "field": "o"}],
        "rules": [{"i": tests, "o": output}, {"i": "", "o": output}],
    });
    let graph = json!({
        "nodes": [{"id": "in", "type": "inputNode"}, {"id": "t", "type": "decisionTableNode", "content": table}],
        "edges": [{"sourceId": "in", "targetId": "t"}],
    });
    jdm(graph.to_string().as_bytes())
}

/// A worksheet's XML, its shared strings and its styles. They are packed here, as few mutations survive a checksum.
pub fn workbook(input: &[u8]) -> Outcome {
    let [sheet, strings, styles] = parts(input);
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let files = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="a" r:id="r"/></sheets></workbook>"#.to_owned()),
        ("xl/worksheets/a.xml", sheet),
        ("xl/sharedStrings.xml", strings),
        ("xl/styles.xml", styles),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files.into_iter().filter(|file| !file.1.is_empty()) {
        archive.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))?;
        archive.write_all(content.as_bytes())?;
    }
    let bytes = archive.finish()?.into_inner();
    crate::parameters::sheet(&bytes).or(model("table.xlsx", &bytes, Format::Sheet))
}

fn model(name: &str, input: &[u8], format: Format) -> Outcome {
    let model = Model::decode(name, input, Some(format))?;
    show(&model.warnings);
    show([model.evaluate(&Value::from_json(INPUTS)?).outputs]);
    if input.len() <= MOST_ANALYSED_BYTES {
        show(model.check().iter().map(|finding| &finding.region));
        let tests = model.generate(Goal::Boundaries).tests;
        model.decode_cases("suite.json", &model.write(&tests, SuiteFormat::Json)?)?;
    }
    Ok(())
}

pub fn suite(input: &[u8]) -> Outcome {
    const TABLE: &str = "os: string,cores: integer,fast,day: date,out: price\nlinux,< 4,yes,> 2024-01-31,5";
    thread_local!(static MODEL: Model = Model::decode("table.csv", TABLE.as_bytes(), None).expect("the table is sound"));
    MODEL.with(|model| {
        let file = model.decode_cases("suite", input)?;
        show(&file.warnings);
        model.cover(&file.cases, Goal::Rules);
        Ok(())
    })
}
