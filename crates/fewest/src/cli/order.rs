//! `fewest order`.

use std::collections::HashMap;

use fewest::rank::{Explained, Selection, Technique};
use fewest::records::Gathered;
use itertools::Itertools;
use serde_json::json;

use super::destination::Destination;
use super::flags::selection::SelectionFlags;
use super::outcome::{Failure, Verdict, diagnosed};
use super::ranking::output::{OutputFlags, time_of};
use super::ranking::{self, SourceFlags};
use super::terminal;
use super::wording::{counted, number, printable, seconds};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: SourceFlags,
    /// How to rank: a built-in technique, or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    technique: String,
    /// Print the file of a built-in technique or, without a name, list them all
    #[arg(long, value_name = "NAME", exclusive = true)]
    show_technique: Option<Option<String>>,
    /// Say why each test stands where it does
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    if let Some(name) = &arguments.show_technique {
        return show(name.as_deref()).map(|()| Verdict::AllIsWell);
    }
    let Arguments { sources, output, .. } = arguments;
    let (technique, destination) = (ranking::technique(&arguments.technique)?, output.open(sources)?);
    let has_table = arguments.explain && !output.is_json();
    let has_only_table = has_table && matches!(destination, Destination::Stdout);
    if has_only_table && !output.is_names() {
        return Err(Failure::BadInput("--explain takes standard output; write the order to a file with -o".to_owned()));
    }
    let selection = arguments.selection.selection(technique.controller().is_some())?;
    let pages = output.pages()?;
    let suite = sources.gather(technique.level())?;
    let needs_awards = arguments.explain || matches!(selection, Selection::Threshold(_));
    let explained = needs_awards.then(|| suite.explain(&technique)).transpose().map_err(diagnosed)?;
    let order = match &explained {
        Some(explained) => explained.iter().map(|own| own.test).collect(),
        None => suite.order(&technique).map_err(diagnosed)?,
    };
    // New tests stand first, and are never dropped.
    let new = suite.is_new.iter().filter(|&&is_new| is_new).count();
    let award = |place: usize| explained.as_ref().filter(|_| place >= new)?[place].award.as_ref()?.first().copied();
    let selected = selection.count(order.len(), |place| award(place).unwrap_or(f64::INFINITY)).max(new);
    let chosen = output.select(&suite, order[..selected].to_vec())?;
    let explained = explained.filter(|_| arguments.explain);

    let reasons: HashMap<usize, &Explained> = explained.iter().flatten().map(|own| (own.test, own)).collect();
    let reasons = chosen.iter().filter_map(|test| reasons.get(test)).collect_vec();
    let mut more = json!({ "technique": arguments.technique });
    if arguments.explain && output.is_json() {
        more["reasons"] = reasons
            .iter()
            .map(|own| json!({ "test": suite.names[own.test], "award": own.award, "why": own.why }))
            .collect();
    }
    if !has_only_table {
        destination.write(&output.render(&suite, &chosen, more)?)?;
    }
    if has_table {
        let line = |own: &Explained| format!("{}\t{}\n", printable(&suite.names[own.test]), printable(&own.why));
        terminal::print(reasons.iter().map(|own| line(own)).join("").as_bytes())?;
    }
    let kept = (selection != Selection::All).then(|| format!("selected {}", number(selected as u64)));
    let summaries =
        [Some(closing_line(&suite, &order, &arguments.technique)), kept, output.summary(&suite, &order, &chosen)];
    let line = summaries.iter().flatten().join("; ");
    let reasons = reasons.iter().map(|own| own.why.as_str()).collect_vec();
    pages.write(|| Ok(super::pages::ranking::ordered(sources.page("order", &line), &suite, &chosen, &reasons)))?;
    terminal::say(&line);
    Ok(Verdict::AllIsWell)
}

fn show(name: Option<&str>) -> Result<(), Failure> {
    let line = |name: &str| Some(format!("{name:<20} {}\n", Technique::built_in(name)?.about()));
    let text = match name {
        Some(name) => Technique::built_in_file(name).ok_or_else(|| ranking::no_such_technique(name))?.to_owned(),
        None => Technique::built_in_names().filter_map(line).collect(),
    };
    terminal::print(text.as_bytes())
}

fn closing_line(suite: &Gathered, order: &[usize], technique: &str) -> String {
    let new = suite.is_new.iter().filter(|&&is_new| is_new).count();
    let notes = [
        time_of(suite, order).map(seconds),
        (new > 0).then(|| format!("{} new", number(new as u64))),
        (suite.deleted > 0).then(|| format!("{} more deleted", number(suite.deleted as u64))),
    ];
    let notes = notes.iter().flatten().join(", ");
    let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
    format!("ordered {}{notes} by `{}`", counted(order.len() as u64, "test"), printable(technique))
}
