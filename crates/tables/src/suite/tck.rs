//! The test cases of the DMN Technology Compatibility Kit.

use std::path::Path;

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use quick_xml::escape::escape;

use super::Case;
use crate::model::{Model, Test};
use crate::read::{Element, child, children};
use crate::value::{Kind, Name, Temporal, Value, number};

const INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// How deep values may nest.
const MOST_DEPTH: usize = 64;

impl Model {
    /// The tests as TCK XML, with a result node for each decision.
    pub fn write_tck(&self, tests: &[Test]) -> String {
        let name = Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy();
        let mut lines = vec![
            r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
            format!(
                r#"<testCases xmlns="http://www.omg.org/spec/DMN/20160719/testcase" xmlns:xsi="{INSTANCE}" xmlns:xsd="http://www.w3.org/2001/XMLSchema">"#
            ),
            format!("  <modelName>{}</modelName>", escape(name)),
        ];
        for (test, id) in tests.iter().zip(self.ids(tests)) {
            lines.push(format!(r#"  <testCase id="{id}">"#));
            for (name, value) in test.inputs.fields() {
                lines.push(format!(r#"    <inputNode name="{}">{}</inputNode>"#, escape(&**name), content(value)));
            }
            for (name, value) in test.outputs.fields() {
                let has_failed = *value == Value::Null && test.hits.iter().any(|hit| hit.fault.is_some());
                let (name, error) = (escape(&**name), if has_failed { r#" errorResult="true""# } else { "" });
                lines.push(format!(
                    r#"    <resultNode name="{name}" type="decision"{error}><expected>{}</expected></resultNode>"#,
                    content(value)
                ));
            }
            lines.push("  </testCase>".to_owned());
        }
        lines.join("\n") + "\n</testCases>\n"
    }
}

fn content(value: &Value) -> String {
    let component =
        |(name, own): &(Name, Value)| format!(r#"<component name="{}">{}</component>"#, escape(&**name), content(own));
    let kind = match value.kind() {
        Kind::Null => return r#"<value xsi:nil="true"/>"#.to_owned(),
        Kind::List => {
            return format!(
                "<list>{}</list>",
                value.items().iter().map(|own| format!("<item>{}</item>", content(own))).join("")
            );
        }
        Kind::Record => return value.fields().iter().map(component).collect(),
        Kind::Bool => "boolean",
        Kind::Number => "decimal",
        Kind::Date => "date",
        Kind::Time => "time",
        Kind::DateTime => "dateTime",
        Kind::Seconds | Kind::Months => "duration",
        Kind::Text => "string",
    };
    format!(r#"<value xsi:type="xsd:{kind}">{}</value>"#, escape(value.plain()))
}

pub(super) fn read(source: &Source) -> Result<Vec<Case>, Diagnostic> {
    let document = source.parse_xml()?;
    let root = document.root_element();
    if root.tag_name().name() != "testCases" {
        return Err(source.error(root.range(), "a suite in XML starts with <testCases>"));
    }
    let case = |case| {
        Ok(Case { inputs: fields(source, case, "inputNode", 0)?, expected: fields(source, case, "resultNode", 0)? })
    };
    children(root, "testCase").map(case).collect()
}

fn fields(source: &Source, holder: Element, tag: &str, depth: usize) -> Result<Value, Diagnostic> {
    let field = |own: Element| {
        Ok((
            own.attribute("name").unwrap_or_default().into(),
            value(source, child(own, "expected").unwrap_or(own), depth + 1)?,
        ))
    };
    children(holder, tag).map(field).collect::<Result<Vec<_>, _>>().map(Value::record)
}

fn value(source: &Source, holder: Element, depth: usize) -> Result<Value, Diagnostic> {
    let is_stated = |own: &Element| own.attribute((INSTANCE, "nil")) != Some("true");
    if depth > MOST_DEPTH {
        return Err(source.error(holder.range(), format!("this nests deeper than the limit of {MOST_DEPTH}")));
    } else if child(holder, "component").is_some() {
        return fields(source, holder, "component", depth);
    } else if let Some(list) = child(holder, "list").filter(is_stated) {
        return children(list, "item")
            .map(|item| value(source, item, depth + 1))
            .collect::<Result<Vec<_>, _>>()
            .map(Value::list);
    }
    let Some(element) = child(holder, "value").filter(is_stated) else { return Ok(Value::Null) };
    let text = element.text().unwrap_or_default();
    let value = match element.attribute((INSTANCE, "type")).and_then(|own| own.rsplit(':').next()) {
        Some("string") => Some(text.into()),
        Some("boolean") => {
            ["false", "true", "0", "1"].iter().position(|own| *own == text.trim()).map(|at| (at % 2 == 1).into())
        }
        Some("decimal" | "double" | "float" | "integer" | "int" | "long") => {
            number::parse(text.trim()).map(Value::Number)
        }
        Some(_) => Temporal::parse(text.trim()).map(Value::Temporal),
        None => Some(Value::from_json(text).unwrap_or_else(|_| text.into())),
    };
    value.ok_or_else(|| source.error(element.range(), "this value is not of its type"))
}
