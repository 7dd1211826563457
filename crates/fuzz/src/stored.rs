//! Formulas, and what earlier runs have stored.

use std::path::Path;

use fewest_audio::{Clip, Sound};
use fewest_mcdc::{Criterion, Formulas, Suite};
use fewest_model::Source;
use fewest_report::Page;
use fewest_run::{Results, Test};
use fewest_store::{Address, Store};
use serde_json::json;

use crate::{Outcome, Scratch, parts, show};

/// Formulas with more variables are only read, as the search for their tests may rightly take long.
const MOST_USED_COLUMNS: usize = 12;

/// A `.bool` file, a suite with its decisions, or a recording.
pub fn mcdc(input: &[u8]) -> Outcome {
    let source = Source::decode("formulas.bool", input)?;
    let suite = if Suite::is_file(input) {
        Suite::parse(&source)?
    } else if input.starts_with(b"{") {
        Suite::read_recording(&Scratch::new().write("a.mcdc", input))?
    } else {
        let formulas = Formulas::parse(&source)?;
        if formulas.space.parameters.len() > MOST_USED_COLUMNS {
            return Ok(());
        }
        formulas.generate(Criterion::Masking, 0).suite
    };
    show([suite.to_json()]);
    page(suite.measure().to_json().as_bytes())
}

/// The four files of a folder of results, or else JSON that a page is made from.
pub fn results(input: &[u8]) -> Outcome {
    let (files, scratch) = (parts::<4>(input), Scratch::new());
    if files[1].is_empty() {
        return page(input);
    }
    for (name, content) in Results::FILES.into_iter().zip(files) {
        scratch.write(name, content + "\n");
    }
    let results = Results::open(scratch.0.path())?;
    results.outputs()?;
    results.durations(results.suite()?.iter().map(Test::id))?;
    draw(&Page::of_results("results", &results)?)
}

fn page(json: &[u8]) -> Outcome {
    draw(&Page::of_json("results", json)?)
}

fn draw(page: &Page) -> Outcome {
    show([page.html(), page.markdown(), page.json()]);
    Ok(())
}

/// An address, which is never opened; and the index and the only blob of a version in a folder.
pub fn store(input: &[u8]) -> Outcome {
    let [address, index, blob] = parts(input);
    show(Address::parse(Path::new(&address)).err());
    let scratch = Scratch::new();
    let stored = |content: &str| {
        let hash = blake3::hash(content.as_bytes()).to_string();
        scratch.write(&format!("blobs/{hash}"), content);
        json!({"hash": hash, "size": content.len()})
    };
    let index = stored(&index.replace("BLOB", &stored(&blob).to_string()));
    let version = json!({
        "version": 1, "baseline": "a", "number": 1, "time": "", "message": "", "platform": "",
        "tests": 0, "bytes": 0, "results": "", "index": index,
    });
    scratch.write("fewest-versions/1.json", version.to_string());
    let store = Store::open(Address::parse(scratch.0.path())?, &|_| None)?;
    show(store.results(&store.wanted()?).err());
    Ok(())
}

pub fn clips() -> Vec<Vec<u8>> {
    let song = b"MThd\0\0\0\x06\0\x01\0\x01\0\x60MTrk\0\0\0\x13\0\xff\x51\x03\x07\xa1\x20\0\x90\x3c\x40\x60\x80\x3c\0\0\xff\x2f\0";
    vec![Sound { rate: 8000, channels: vec![vec![0.0, 0.5, -0.5]; 2] }.to_wav(), song.to_vec()]
}

/// WAV or MIDI.
pub fn clip(input: &[u8]) -> Outcome {
    Clip::read(&Scratch::new().write("clip", input))?.sound().map(Sound::to_wav);
    Ok(())
}

/// The manifest of an LV2 bundle, and the file `a.ttl` beside it.
pub fn lv2(input: &[u8]) -> Outcome {
    let scratch = Scratch::new();
    for (name, content) in ["manifest.ttl", "a.ttl"].into_iter().zip(parts::<2>(input)) {
        scratch.write(name, content);
    }
    show(fewest_audio::lv2_controls(scratch.0.path())?.iter().map(|control| &control.name));
    Ok(())
}
