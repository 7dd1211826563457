//! The TOML model.

mod command;
mod item;
mod parameter;
mod range;

use item::Item;
use itertools::Itertools;
use toml::de::{DeTable, DeValue};

use super::Model;
use super::draft::{Draft, Step};
use super::infix::{Dialect, Passage};
use crate::{Diagnostics, Recipe, Source};

/// The newest version of the format, and the one of a model that names none.
const VERSION: i64 = 1;

const KEYS: [&str; 10] =
    ["version", "strength", "parameters", "constraints", "groups", "command", "env", "stdin", "timeout", "compare"];

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    let table = DeTable::parse(source.text()).map_err(|error| source.toml_error(&error))?;
    let root = DeValue::Table(table.into_inner());
    let root = Item { source, value: &root, span: 0..0 };
    if let Some(version) = root.get("version").filter(|version| version.integer() != Ok(VERSION)) {
        return Err(version.error(format!("this program reads models of version {VERSION}")).into());
    }
    root.allow_only(&KEYS)?;

    let mut draft = Draft::new(source);
    let parameters = root.table("parameters")?;
    draft.each(&parameters, |draft, (name, item)| parameter::declare(draft, name, item))?;
    draft.end_parameters()?;
    draft.space.strength = root.get("strength").map(|strength| strength.positive()).transpose()?;

    let conditions = parameters.iter().enumerate().filter_map(|(number, (_, item))| Some((number, item.get("when")?)));
    draft.each(conditions, |draft, (number, when)| passage(&when)?.add_condition(draft, number))?;
    draft.each(root.list("constraints")?, |draft, constraint| passage(&constraint)?.add_statement(draft))?;
    draft.each(root.list("groups")?, group)?;
    let mut recipe = Recipe::default();
    let step = command::read(&draft.space, &root).map(|read| recipe = read);
    draft.note(step)?;
    Ok(Model { recipe, ..draft.finish()? })
}

fn passage<'t>(item: &Item<'t>) -> Step<Passage<'t, 't>> {
    Ok(Passage { source: item.source, written: item.span.clone(), text: item.text()?, dialect: Dialect::Own })
}

fn group(draft: &mut Draft, item: Item) -> Step {
    item.allow_only(&["parameters", "strength"])?;
    let strength = item.require("strength")?;
    let members = item.require("parameters")?.elements()?;
    let members = members.iter().map(|name| draft.require(name.text()?, name.span.clone())).try_collect()?;
    draft.group(members, Some(strength.positive()?), strength.span).map(drop)
}
