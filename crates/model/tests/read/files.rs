//! What holds for every syntax.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use fewest_model::{Diagnostics, Model, Source, Syntax, parse_model, read_model};
use flate2::Compression;
use flate2::write::GzEncoder;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{brief, declared};

fn examples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    ["browsers.pict", "printer.acts", "server.toml", "shipping.csv", "thermostat.ctw"]
        .map(|name| folder.join(name))
        .into()
}

fn read(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Model, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read_model(&path, None)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_model() {
    for path in examples() {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let clean = read_model(&path, None).unwrap();
        assert_eq!(clean.warnings, []);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<u8>>();
        for bytes in
            [windows.clone().into(), text.replace('\n', "\r").into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(read(name.to_uppercase(), &bytes).unwrap(), clean, "{name}");
        }
        assert_eq!(read(format!("{name}.gz"), &gzip(text.as_bytes())).unwrap(), clean, "{name}");
    }
}

#[test]
fn content_decides_where_the_ending_does_not() {
    for text in
        ["os: a, b", "[Parameter]\nos (enum): a, b", "Model m Parameters: os: {a b}", "Plan\nos\tconstraints\na\nb"]
    {
        assert_eq!(declared(&read("model.txt", text.as_bytes()).unwrap().space), "os: a b");
    }
    assert_eq!("CTW".parse(), Ok(Syntax::CtWedge));
    assert!("dimax".parse::<Syntax>().unwrap_err().contains("did you mean `dimacs`?"));
}

#[test]
fn a_folder_stands_for_its_toml_model() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("fewest.toml"), "parameters.os = ['a']").unwrap();
    assert_eq!(declared(&read_model(folder.path(), None).unwrap().space), "os: a");
}

#[test]
fn bytes_that_are_not_text_are_refused() {
    let error = |name, bytes: &[u8]| brief(&read(name, bytes).unwrap_err().0[0]);
    assert!(error("latin1.pict", b"A: 1\nB: caf\xe9").starts_with("2:7 the file is not UTF-8 text"));
    assert!(error("unmarked.pict", b"A\0:\0 \0a\0").starts_with("1:2 the file is not UTF-8 text"));
    assert!(error("cut.cnf.gz", &gzip(b"p cnf 1 0")[..15]).starts_with("cannot read"));
    assert!(error("cut.xlsx", b"PK\x03\x04").contains("as an xlsx workbook"));
    assert!(error("empty.pict", b"").ends_with("has no parameters"));
}

#[test]
fn a_file_that_unpacks_past_the_limit_is_refused() {
    let packed = gzip(&[b' '; 1 << 20]).repeat(200);
    assert!(read("large.cnf.gz", &packed).unwrap_err().to_string().contains("limit of 128 MiB"));
}

#[test]
fn damaged_models_give_errors_that_can_be_shown() {
    let pieces =
        ["\"", "'", "`", "\\", "[", "]", "(", ")", "{", "#", ";", ",", ":", "\n", "é", "界", "-", "0", "\t", ""];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for path in examples() {
        let clean: Vec<String> = fs::read_to_string(&path).unwrap().chars().map(String::from).collect();
        for _ in 0..400 {
            let mut damaged = clean.clone();
            for _ in 0..random.random_range(1..4) {
                damaged[random.random_range(0..clean.len())] = (*pieces.choose(&mut random).unwrap()).to_owned();
            }
            damaged.truncate(random.random_range(0..clean.len() * 4));
            match parse_model(&Source::new(path.to_str().unwrap(), &damaged.concat()), None) {
                Ok(model) => assert!(model.warnings.iter().all(|warning| warning.to_string().starts_with("warning: "))),
                Err(errors) => assert!(errors.to_string().starts_with("error: ")),
            }
        }
    }
}
