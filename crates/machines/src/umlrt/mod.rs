//! UML-RT: Art, Papyrus-RT and RSA-RTE. Each reader gives a [`Design`], and one lowering makes its machines.

mod art;
mod design;
mod inheritance;
mod lower;
mod neighbours;
mod ports;
mod skeleton;
mod xmi;

use std::path::Path;

use fewest_model::{Diagnostic, Diagnostics, Source};
use itertools::Itertools;

use crate::machine::Machine;
use design::{Design, Place};
use neighbours::{Neighbours, included};

const XMI: &[&str] = &["uml", "emx", "efx"];

fn has_ending(path: impl AsRef<Path>, endings: &[&str]) -> bool {
    endings.contains(&fewest_model::ending(path).as_str())
}

fn folder(source: &Source) -> &Path {
    Path::new(source.name()).parent().unwrap_or(Path::new(""))
}

/// One machine for each capsule or class of `sources` that has one. They may draw on other files within `root`.
pub(crate) fn read(
    sources: &[Source],
    root: Option<&Path>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Machine>, Diagnostics> {
    let is_xmi = |source: &&Source| has_ending(source.name(), XMI) || source.text().trim_start().starts_with('<');
    let (xmi, art): (Vec<_>, Vec<_>) = sources.iter().partition(is_xmi);
    let mut neighbours = Neighbours::new(root, sources);
    let referred = neighbours.referred(&xmi);
    let beside = if let [only] = art[..] { neighbours.art_beside(only) } else { Vec::new() };
    let mut designs = art_designs(&art)?;
    designs.iter_mut().take(1).for_each(|design| borrow(design, &beside));
    designs.extend(xmi::read(&xmi.into_iter().chain(&referred).collect_vec())?);
    let mut machines = Vec::new();
    for mut design in designs {
        let is_own = |source: &Source| {
            has_ending(source.name(), &["efx"]) || sources.iter().any(|own| own.name() == source.name())
        };
        design.capsules.iter_mut().for_each(|capsule| capsule.is_abstract |= !is_own(capsule.name.at.source));
        let headers = Neighbours::new(root, &[]).headers(&design.sources);
        design.files.extend(headers.iter().map(|source| Place { source, span: 0..0 }.snippet(source.text())));
        machines.extend(lower::machines(&design, warnings)?);
    }
    // Independent models in one folder may use the same names.
    let counts = machines.iter().map(|machine| machine.name.clone()).counts();
    for machine in machines.iter_mut().filter(|machine| counts[&machine.name] > 1) {
        let file = Path::new(&*machine.states[0].site.file);
        let file = root.and_then(|root| file.strip_prefix(root).ok()).unwrap_or(file);
        machine.name = format!("{}:{}", file.display(), machine.name);
    }
    // By name, so that it does not matter how a format orders them or spreads them over files.
    machines.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(machines)
}

/// All Art files make one design, unless several folders declare the same name: then each folder makes one.
fn art_designs<'s>(sources: &[&'s Source]) -> Result<Vec<Design<'s>>, Diagnostics> {
    let (files, errors): (Vec<_>, Vec<_>) = sources.iter().map(|source| art::read(source)).partition_result();
    if !errors.is_empty() {
        return Err(Diagnostics(errors));
    }
    let is_one = files.iter().flat_map(Design::names).map(|name| &name.text).all_unique();
    let mut designs = indexmap::IndexMap::<_, Design>::new();
    for (source, file) in sources.iter().zip(files) {
        designs.entry((!is_one).then(|| folder(source))).or_default().absorb(file);
    }
    Ok(designs.into_values().collect())
}

/// Adds the Art files that declare what the design lacks, or whose headers it includes.
fn borrow<'s>(design: &mut Design<'s>, beside: &'s [Source]) {
    let mut files = beside.iter().filter_map(|source| art::read(source).ok()).collect_vec();
    loop {
        let ports = design.capsules.iter().flat_map(|capsule| &capsule.ports).map(|port| &port.protocol);
        let bases = design.capsules.iter().map(|own| &own.base).chain(design.protocols.iter().map(|own| &own.base));
        let headers =
            design.sources.iter().flat_map(|source| included(source)).filter_map(|path| path.strip_suffix(".h"));
        let wanted: rustc_hash::FxHashSet<&str> =
            ports.chain(bases).flatten().map(|name| &*name.text).chain(headers).collect();
        let is_wanted = |file: &Design| {
            let name = Path::new(file.sources[0].name()).file_name().unwrap_or_default().to_string_lossy();
            let clashes = file.names().any(|new| design.names().any(|own| own.text == new.text));
            !clashes && (wanted.contains(&*name) || file.names().any(|name| wanted.contains(&*name.text)))
        };
        let Some(at) = files.iter().position(is_wanted) else { return };
        design.absorb(files.remove(at));
    }
}
