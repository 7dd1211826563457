//! Drives the reader that `FEWEST_READER` names, in the current folder. `run` is the way to start it.

#![no_main]

use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use fewest_fuzz::{READERS, Reader};
use libfuzzer_sys::{Corpus, fuzz_target};

static READER: LazyLock<&Reader> = LazyLock::new(|| {
    env::var("FEWEST_READER").ok().as_deref().and_then(Reader::named).unwrap_or_else(|| {
        READERS.iter().for_each(|reader| println!("{}", reader.name));
        std::process::exit(2)
    })
});

/// The place of the last panic as the name of a file, and its message.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

fn prepare() {
    let seeds = READER.seeds();
    fs::create_dir_all("corpus").expect("the folder takes files");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(format!("corpus/seed-{number}"), seed).expect("the folder takes files");
    }
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|own| format!("{}-{}", own.file(), own.line())).unwrap_or_default();
        let place = place.rsplit(['/', '\\']).take(3).fold(String::new(), |rest, step| format!("-{step}{rest}"));
        *PANIC.lock().expect("nothing panics with the lock") = (format!("panic{place}"), panic.to_string());
    }));
}

/// Keeps the shortest input for each place that panics. The search goes on, so one shallow fault does not hide the rest.
fn keep(input: &[u8]) {
    let (name, message) = &*PANIC.lock().expect("nothing panics with the lock");
    if fs::metadata(name).map_or(true, |kept| kept.len() > input.len() as u64) {
        eprintln!("{message}");
        fs::write(name, input).expect("the folder takes files");
    }
}

fuzz_target!(init: prepare(), |input: &[u8]| -> Corpus {
    panic::catch_unwind(|| READER.read(input)).map_or_else(|_| { keep(input); Corpus::Reject }, |_| Corpus::Keep)
});
