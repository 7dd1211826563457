//! The keys that say how a test is run.

use std::time::Duration;

use itertools::Itertools;

use super::item::Item;
use crate::read::draft::Step;
use crate::{Criteria, Diagnostic, Recipe, Space, Template};

pub(super) fn read(space: &Space, root: &Item) -> Step<Recipe> {
    let template = |item: &Item| {
        Template::parse(item.text()?, space)
            .map_err(|error| Diagnostic { help: error.help, ..item.error(error.message) })
    };
    let mut recipe = Recipe::default();
    if let Some(command) = root.get("command") {
        let help = "write one entry for each argument, as in `[\"sort\", \"{mode}\"]`; no shell is involved";
        recipe.command =
            command.elements().map_err(|error| error.with_help(help))?.iter().map(template).try_collect()?;
        if recipe.command.is_empty() {
            return Err(command.error("a command needs at least the name of a program"));
        }
    }
    for (name, value) in root.table("env")? {
        if name.get_ref().is_empty() || name.get_ref().contains(['=', '\0']) {
            return Err(root.source.error(name.span(), "no environment variable can have this name"));
        }
        recipe.env.push(((*name.get_ref()).to_owned(), template(&value)?));
    }
    recipe.stdin = root.get("stdin").as_ref().map(template).transpose()?;
    recipe.timeout = root.get("timeout").as_ref().map(timeout).transpose()?;
    recipe.criteria = root.get("compare").as_ref().map(criteria).transpose()?.unwrap_or_default();
    Ok(recipe)
}

fn criteria(table: &Item) -> Step<Criteria> {
    table.allow_only(&["stdout", "stderr", "files", "masks", "tolerance", "relative_tolerance"])?;
    let truth = |key| {
        let truth = |item: Item| item.value.as_bool().ok_or_else(|| item.mismatch("`true` or `false`"));
        table.get(key).map(truth).transpose()
    };
    let texts = |key| {
        let owned = |texts: Vec<&str>| texts.into_iter().map(str::to_owned).collect();
        table.get(key).map_or(Ok(Vec::new()), |item| item.texts().map(owned))
    };
    let tolerance = |key| {
        let size =
            |item: Item| Some(item.real()?).filter(|size| *size >= 0.0).ok_or_else(|| item.error("expected 0 or more"));
        table.get(key).map(size).transpose()
    };
    Ok(Criteria {
        ignores_stdout: truth("stdout")? == Some(false),
        stderr: truth("stderr")? == Some(true),
        files: texts("files")?,
        masks: texts("masks")?,
        tolerance: tolerance("tolerance")?,
        relative_tolerance: tolerance("relative_tolerance")?,
    })
}

fn timeout(item: &Item) -> Step<Duration> {
    let duration = item.text().ok().and_then(|text| humantime::parse_duration(text).ok());
    let duration = duration.filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| item.error("expected a length of time, such as \"5s\" or \"200ms\""))
}
