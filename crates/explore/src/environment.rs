//! The variables by which a test run is steered from outside.

use crate::explorer::{Replay, Settings};
use crate::{Error, storage};

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name)
        .map(|own| own.to_string_lossy().trim().to_owned())
        .filter(|own| !own.is_empty() && own != "0")
}

pub(crate) fn apply(settings: &mut Settings) -> Result<(), Error> {
    settings.updates = match variable("FEWEST_UPDATE") {
        Some(value) if value != "1" => return Err(refusal("FEWEST_UPDATE", &value, "write 1 or 0")),
        value => value.is_some(),
    };
    if let Some(value) = variable("FEWEST_SHARD") {
        let numbers =
            value.split_once('/').and_then(|(own, all)| Some((own.trim().parse().ok()?, all.trim().parse().ok()?)));
        let valid = numbers.filter(|&(number, count): &(usize, usize)| (1..=count).contains(&number));
        let (number, count) = valid.ok_or_else(|| refusal("FEWEST_SHARD", &value, "write I/N, such as 1/4"))?;
        settings.is_steered = count > 1;
        // A test that shards itself is split further.
        let (own, all) = settings.shard;
        settings.shard = (own.saturating_add(all.saturating_mul(number - 1)), all.saturating_mul(count));
    }
    if let Some(replay) = variable("FEWEST_REPLAY").map(|value| replay(settings, &value)).transpose()?.flatten() {
        (settings.replay, settings.is_steered) = (Some(replay), true);
    }
    Ok(())
}

/// What this exploration is to replay. Those that are not named go on as usual.
fn replay(settings: &Settings, value: &str) -> Result<Option<Replay>, Error> {
    if value == "1" {
        return Ok(settings.replay.is_none().then(|| Replay::Stored(settings.name.clone(), None)));
    }
    if let Some((name, _)) = value.split_once(":{") {
        let case = serde_json::from_str(&value[name.len() + 1..]);
        let case = case.map_err(|error| refusal("FEWEST_REPLAY", value, &error.to_string()))?;
        return Ok((name == settings.name).then_some(Replay::Case(case)));
    }
    let picked = value.rsplit_once(':').filter(|_| value != settings.name && !value.ends_with(".json"));
    let (suite, test) = picked.map_or((value, None), |(suite, test)| (suite, Some(test.to_owned())));
    // A suite of traces names the exploration that wrote it.
    let is_meant = suite == settings.name || storage::read(&storage::path(settings, suite))?.name == settings.name;
    Ok(is_meant.then(|| Replay::Stored(suite.to_owned(), test)))
}

fn refusal(name: &str, value: &str, help: &str) -> Error {
    Error::Misuse(format!("{name}={value} cannot be read: {help}"))
}
