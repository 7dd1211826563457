//! What PICT prints.

use std::time::Duration;

use fewest::covering::Generated;
use fewest::model::{Space, Suite};
use itertools::Itertools;
use serde_json::json;

/// Tab-separated text. Nothing is quoted, as the scripts that read PICT's output split it at tabs.
pub fn text(space: &Space, suite: &Suite) -> String {
    let header = space.parameters.iter().map(|parameter| &parameter.name).join("\t");
    let lines = spelt(space, suite).map(|test| test.map(|(_, value)| value).join("\t"));
    std::iter::once(header).chain(lines).map(|line| line + "\n").collect()
}

pub fn json(space: &Space, suite: &Suite) -> String {
    let tests =
        spelt(space, suite).map(|test| test.map(|(key, value)| json!({"key": key, "value": value})).collect_vec());
    format!("{:#}\n", json!(tests.collect_vec()))
}

pub fn statistics(generated: &Generated, time: Duration) -> String {
    let seconds = time.as_secs();
    let clock = format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    format!(
        "Combinations:   {}\nGenerated tests:{}\nGeneration time:{clock}\n",
        generated.required,
        generated.rows.len()
    )
}

/// Each test's names and values.
fn spelt<'s>(space: &'s Space, suite: &'s Suite) -> impl Iterator<Item = impl Iterator<Item = (&'s str, &'s str)>> {
    suite.tests.iter().map(|test| {
        let cells = space.parameters.iter().zip(test);
        cells.map(|(parameter, cell)| (parameter.name.as_str(), cell.map_or("?", |pick| pick.spelling(parameter))))
    })
}
