//! State machines, their languages and their suites.

use fewest_machines::drawing::Drawing;
use fewest_machines::interpreter::Interpreter;
use fewest_machines::read::{Format, Model};
use fewest_machines::suite::{read_suite, write};
use fewest_machines::survey::{Options, Survey};
use fewest_model::{Source, SuiteFormat};
use quick_xml::escape::escape;
use serde_json::json;

use crate::{Outcome, Scratch, parts, show};

/// Enough to run most of a small machine's code.
const MOST_CONFIGURATIONS: usize = 8;

pub fn scxml(input: &[u8]) -> Outcome {
    model("chart.scxml", input, Format::Scxml)
}

pub fn graphwalker(input: &[u8]) -> Outcome {
    model("graph.json", input, Format::GraphWalker)
}

pub fn art(input: &[u8]) -> Outcome {
    model("model.art", input, Format::UmlRt)
}

pub fn xmi(input: &[u8]) -> Outcome {
    model("model.uml", input, Format::UmlRt)
}

/// A script, a guard, and the data model if it is not ECMAScript.
pub fn javascript(input: &[u8]) -> Outcome {
    let [script, guard, language] = parts(input).map(|part| escape(part).into_owned());
    let or = |text: String, other: &str| if text.trim().is_empty() { other.to_owned() } else { text.trim().to_owned() };
    let (guard, language) = (or(guard, "true"), or(language, "ecmascript"));
    let chart = format!(
        r#"<scxml datamodel="{language}"><datamodel><data id="n" expr="3"/><data id="s" expr="'añb'"/>
        <data id="l" expr="[1, 2]"/></datamodel><state id="a"><onentry><script>{script}</script></onentry>
        <transition event="go" cond="{guard}" target="b"/></state><final id="b"/></scxml>"#
    );
    scxml(chart.as_bytes())
}

/// An action, a guard, a capsule's members, and a header.
pub fn cpp(input: &[u8]) -> Outcome {
    let [action, guard, members, header] = parts(input);
    let guard = if guard.trim().is_empty() { "true" } else { &guard };
    let capsule = format!(
        "[[rt::decl]] `{header}`
        protocol P {{ in go(`int`); out said(`int`); }};
        capsule C {{
            [[rt::decl]] `int n = 3; {members}`
            service behavior port p : P;
            behavior port timer : Timing;
            statemachine {{ state A, B; initial -> A; t: A -> B on p.go when `{guard}` `{action}`; }};
        }};"
    );
    art(capsule.as_bytes())
}

fn model(name: &str, input: &[u8], format: Format) -> Outcome {
    let model = Model::parse(Source::decode(name, input)?, Some(format))?;
    show(&model.warnings);
    for machine in &model.machines {
        let survey = Survey::new(machine, Options { most_configurations: MOST_CONFIGURATIONS, ..Options::default() });
        show(survey.findings().iter().map(|finding| finding.json(machine)));
        show(serde_json::to_string(&Drawing { survey: &survey, covered: None }.json()));
        write(&survey.generate().tests, SuiteFormat::Json, json!({}))?;
    }
    Ok(())
}

pub fn suite(input: &[u8]) -> Outcome {
    const METER: &str = include_str!("../../../examples/uml-rt/meter.art");
    thread_local!(static MODEL: Model = Model::parse(Source::new("meter.art", METER), None).expect("the model is sound"));
    let scratch = Scratch::new();
    MODEL.with(|model| {
        let tests = read_suite(&scratch.write("suite", input), &[&Interpreter::new(&model.machines[0])], &[], true)?;
        show(tests.iter().map(|recorded| recorded.test.requests()));
        Ok(())
    })
}
