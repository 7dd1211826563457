//! Parameter models and their suites.

use std::path::Path;
use std::sync::LazyLock;

use fewest_model::{
    Model, Source, Space, Suite, SuiteFormat, Syntax, decode_model, parse_model, parse_suite, read_model,
};

use crate::{Outcome, Scratch, parts, show};

/// Larger models are only read: what the solver does with them is no matter of the reader.
const MOST_USED_VALUES: usize = 100;

const SUITE_MODEL: &str = r#"
[parameters]
os = { values = ["linux", "mac os"], negative = ["dos"], aliases = { linux = ["gnu"] } }
cores = { min = 1, max = 100 }
gain = { min = -1.0, max = 1.0, when = 'fast' }
fast = [false, true]
"#;

pub fn pict(input: &[u8]) -> Outcome {
    model("model.txt", input)
}

pub fn acts(input: &[u8]) -> Outcome {
    model("model.acts", input)
}

pub fn ctwedge(input: &[u8]) -> Outcome {
    model("model.ctw", input)
}

pub fn toml(input: &[u8]) -> Outcome {
    model("model.toml", input)
}

pub fn sheet(input: &[u8]) -> Outcome {
    model("model.csv", input)
}

/// DIMACS, or CASA's two files.
pub fn clauses(input: &[u8]) -> Outcome {
    let [sizes, clauses] = parts(input);
    if clauses.is_empty() {
        return model("model.cnf", input);
    }
    let scratch = Scratch::new();
    scratch.write("a.constraints", clauses);
    use_model(read_model(&scratch.write("a.model", sizes), Some(Syntax::Casa))?)
}

fn model(name: &str, input: &[u8]) -> Outcome {
    use_model(decode_model(Path::new(name), input, None)?)
}

fn use_model(Model { space, warnings, .. }: Model) -> Outcome {
    show(warnings);
    if space.parameters.iter().map(|own| own.choices.len()).sum::<usize>() > MOST_USED_VALUES {
        return Ok(());
    }
    let rows = [space.parameters.iter().map(|own| Some(own.default)).collect()];
    show(fewest_verify::cover(&space, &rows, 1, 0).err());
    for (format, name) in [(SuiteFormat::Csv, "suite.csv"), (SuiteFormat::Json, "suite.json")] {
        show(parse_suite(name, &Suite::new(&space, &rows).write(&space, format)?, &space).err());
    }
    Ok(())
}

pub fn suite(input: &[u8]) -> Outcome {
    static SPACE: LazyLock<Space> =
        LazyLock::new(|| parse_model(&Source::new("model.toml", SUITE_MODEL), None).expect("the model is sound").space);
    let mut file = parse_suite("suite", input, &SPACE)?;
    show(file.warnings.iter().chain(file.strays.iter().map(|stray| &stray.diagnostic)));
    show(file.suite.ids(&SPACE));
    file.suite.write(&SPACE, file.format)?;
    Ok(file.suite.list_numbers(&mut SPACE.clone())?)
}
