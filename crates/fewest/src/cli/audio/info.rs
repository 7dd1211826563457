//! `fewest info`.

use std::path::PathBuf;

use fewest::audio::{Bus, Control, Description, Layout, Model};
use fewest::run::process::Limits;
use itertools::Itertools;
use serde_json::json;

use super::PluginFlags;
use crate::cli::answer::JSON_VERSION;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// A VST3, CLAP, LV2, VST2 or LADSPA plugin
    #[arg(value_name = "PLUGIN")]
    path: PathBuf,
    /// The id or name of the plugin, in a file that holds several
    #[arg(long, value_name = "ID")]
    plugin: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let flags = PluginFlags { plugin: arguments.plugin.clone(), ..PluginFlags::default() };
    let plugin = flags.open(&arguments.path, None, &Limits::default())?;
    let (description, model) = (plugin.description(), Model::new(plugin.description(), None));
    let settings = model.space().parameters.split_off(model.controls().len());
    let text = if arguments.json {
        let values = |own: &fewest::model::Parameter| own.choices.iter().map(|choice| choice.json()).collect_vec();
        let settings: serde_json::Value = settings.iter().map(|own| (own.name.clone(), values(own))).collect();
        let mut all = json!({"version": JSON_VERSION});
        let fields = json!(Description { parameters: model.controls().to_vec(), ..description.clone() });
        fields.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
        all["settings"] = settings;
        all.to_string()
    } else {
        let setting = |own: &fewest::model::Parameter| {
            vec![own.name.clone(), own.choices.iter().map(|choice| &choice.spellings[0]).join(", ")]
        };
        let heads = ["id", "parameter", "min", "default", "max", "", "shown as"].map(str::to_owned).to_vec();
        let paragraphs = [
            heading(description),
            table([heads].into_iter().chain(model.controls().iter().map(parameter)).collect()),
            table(description.layouts.iter().map(layout).collect()),
            table(settings.iter().map(setting).collect()),
        ];
        paragraphs.join("\n\n")
    };
    terminal::print(format!("{text}\n").as_bytes()).map(|()| Verdict::AllIsWell)
}

fn heading(Description { format, id, name, vendor, release, .. }: &Description) -> String {
    let maker = if vendor.is_empty() { String::new() } else { format!(" by {vendor}") };
    printable(&format!("{}{maker} ({format}, id {id})", format!("{name} {release}").trim()))
}

fn parameter(own: &Control) -> Vec<String> {
    let traits = [
        ("stepped", own.is_stepped),
        ("logarithmic", own.is_logarithmic),
        ("bypass", own.is_bypass),
        ("not automatable", !own.is_automatable),
    ];
    let traits = traits.iter().filter(|own| own.1).map(|own| own.0).join(", ");
    let numbers = [own.min, own.default, own.max].map(|number| (number as f32).to_string());
    [&[own.id.clone(), own.name.clone()][..], &numbers, &[traits, own.shown.iter().flatten().join(" / ")]].concat()
}

fn layout(own: &Layout) -> Vec<String> {
    let buses = |buses: &[Bus]| {
        buses.iter().filter(|bus| bus.is_connected).map(|bus| format!("{} ({})", bus.name, bus.channels)).join(", ")
    };
    vec![
        format!("layout {}", own.name()),
        format!("in: {}", buses(&own.inputs)),
        format!("out: {}", buses(&own.outputs)),
    ]
}

fn table(rows: Vec<Vec<String>>) -> String {
    let rows = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect_vec()).collect_vec();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = (0..rows.first().map_or(0, Vec::len)).map(width).collect_vec();
    let line = |row: &Vec<String>| row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).join("  ");
    rows.iter().map(|row| line(row).trim_end().to_owned()).join("\n")
}
