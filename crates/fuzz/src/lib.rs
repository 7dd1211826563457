//! One entry point for each reader. It takes any bytes, reads them, and uses a little of what was read.
//!
//! libFuzzer drives them from `fuzz/`, and this crate's tests do with seeded mutations and with very large inputs. An entry
//! point may refuse its input, but never panic, hang or run out of memory.

mod machines;
mod ordering;
mod parameters;
mod stored;
mod tables;

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

/// Stands between the files, or the pieces of code, of one input.
pub const BETWEEN_PARTS: &str = "\n%%\n";

/// Stands between the inputs in a file of `seeds/`.
const BETWEEN_SEEDS: &str = "\n=====\n";

type Outcome = Result<(), Box<dyn Error>>;

/// A format or a language, with the way into its reader.
pub struct Reader {
    /// What selects it.
    pub name: &'static str,
    read: fn(&[u8]) -> Outcome,
    seeds: fn() -> Vec<Vec<u8>>,
}

/// The inputs in these files, which are named from the root of the checkout.
macro_rules! seeds {
    ($($path:literal),+) => {
        || split_seeds(&[$(include_str!(concat!("../../../", $path))),+])
    };
}

/// Every reader.
#[rustfmt::skip]
pub const READERS: &[Reader] = &[
    Reader { name: "pict", read: parameters::pict, seeds: seeds!("crates/fuzz/seeds/pict.txt", "examples/browsers.pict") },
    Reader { name: "acts", read: parameters::acts, seeds: seeds!("crates/fuzz/seeds/acts.txt", "examples/printer.acts") },
    Reader { name: "ctwedge", read: parameters::ctwedge, seeds: seeds!("examples/thermostat.ctw") },
    Reader { name: "toml", read: parameters::toml, seeds: seeds!("crates/fuzz/seeds/toml.txt", "examples/server.toml", "examples/filter.toml") },
    Reader { name: "sheet", read: parameters::sheet, seeds: seeds!("crates/fuzz/seeds/sheet.txt", "examples/shipping.csv") },
    Reader { name: "clauses", read: parameters::clauses, seeds: seeds!("crates/fuzz/seeds/clauses.txt") },
    Reader { name: "suite", read: suite, seeds: seeds!("crates/fuzz/seeds/suite.txt") },
    Reader { name: "workbook", read: tables::workbook, seeds: seeds!("crates/fuzz/seeds/workbook.txt") },
    Reader { name: "table", read: tables::sheet, seeds: seeds!("crates/fuzz/seeds/table.txt", "examples/tables/postage.csv", "examples/tables/dt1.csv") },
    Reader { name: "dmn", read: tables::dmn, seeds: seeds!("crates/fuzz/seeds/dmn.txt", "examples/tables/car-hire.dmn") },
    Reader { name: "feel", read: tables::feel, seeds: seeds!("crates/fuzz/seeds/feel.txt") },
    Reader { name: "jdm", read: tables::jdm, seeds: seeds!("crates/fuzz/seeds/jdm.txt") },
    Reader { name: "zen", read: tables::zen, seeds: seeds!("crates/fuzz/seeds/zen.txt") },
    Reader { name: "scxml", read: machines::scxml, seeds: seeds!("crates/fuzz/seeds/scxml.txt", "examples/machines/vending.scxml") },
    Reader { name: "javascript", read: machines::javascript, seeds: seeds!("crates/fuzz/seeds/javascript.txt") },
    Reader { name: "graphwalker", read: machines::graphwalker, seeds: seeds!("crates/fuzz/seeds/graphwalker.txt") },
    Reader { name: "art", read: machines::art, seeds: seeds!("examples/uml-rt/kettle/kettle.art", "examples/uml-rt/lift.art") },
    Reader { name: "cpp", read: machines::cpp, seeds: seeds!("crates/fuzz/seeds/cpp.txt") },
    Reader { name: "xmi", read: machines::xmi, seeds: seeds!("examples/uml-rt/kettle/kettle.uml", "examples/uml-rt/kettle/kettle.emx") },
    Reader { name: "mcdc", read: stored::mcdc, seeds: seeds!("crates/fuzz/seeds/mcdc.txt", "examples/interlocks.bool") },
    Reader { name: "technique", read: ordering::technique, seeds: ordering::techniques },
    Reader { name: "records", read: ordering::records, seeds: seeds!("crates/fuzz/seeds/records.txt") },
    Reader { name: "ledger", read: ordering::ledger, seeds: ordering::ledgers },
    Reader { name: "results", read: stored::results, seeds: seeds!("crates/fuzz/seeds/results.txt") },
    Reader { name: "store", read: stored::store, seeds: seeds!("crates/fuzz/seeds/store.txt") },
    Reader { name: "clip", read: stored::clip, seeds: stored::clips },
    Reader { name: "lv2", read: stored::lv2, seeds: seeds!("crates/fuzz/seeds/lv2.txt") },
];

impl Reader {
    /// The reader of this name.
    pub fn named(name: &str) -> Option<&'static Reader> {
        READERS.iter().find(|reader| reader.name == name)
    }

    /// Reads and uses the input. A refusal is rendered as users would see it.
    pub fn read(&self, input: &[u8]) -> Result<(), String> {
        (self.read)(input).map_err(|refusal| refusal.to_string())
    }

    /// Inputs that it accepts.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        (self.seeds)()
    }
}

fn split_seeds(files: &[&str]) -> Vec<Vec<u8>> {
    files.iter().flat_map(|file| file.split(BETWEEN_SEEDS)).map(Vec::from).collect()
}

/// The suites of all kinds of model share their formats.
fn suite(input: &[u8]) -> Outcome {
    let outcomes = [parameters::suite(input), tables::suite(input), machines::suite(input)];
    outcomes.into_iter().reduce(|one, other| one.or(other)).unwrap_or(Ok(()))
}

/// The first parts of an input. Those that it lacks are empty.
fn parts<const N: usize>(input: &[u8]) -> [String; N] {
    let text = String::from_utf8_lossy(input);
    let mut parts = text.splitn(N, BETWEEN_PARTS);
    std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
}

/// Renders messages, whose places could be out of bounds.
fn show(messages: impl IntoIterator<Item = impl ToString>) {
    messages.into_iter().for_each(|message| drop(message.to_string()));
}

/// A folder for the readers that take paths.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(TempDir::with_prefix("fewest-fuzz-").expect("there is a temporary folder"))
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        let folder = fs::create_dir_all(path.parent().unwrap_or(&path));
        folder.and_then(|()| fs::write(&path, content)).expect("the temporary folder takes files");
        path
    }
}
