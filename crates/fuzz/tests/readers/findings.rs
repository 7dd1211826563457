//! Inputs that made a reader panic, or were taken for another format.

use fewest_fuzz::Reader;
use fewest_store::Address;

#[test]
fn a_history_whose_test_ran_after_its_last_build_is_damaged() {
    // The count of builds is followed by ten weights and their precision.
    const NUMBERS_AT_THE_END: usize = 10 + 10 * 10;
    let ledger = Reader::named("ledger").unwrap();
    let mut bytes = ledger.seeds().remove(0);
    let builds = bytes.len() - NUMBERS_AT_THE_END * size_of::<f64>() - 1;
    bytes[builds - 1] = bytes[builds] + 1;
    assert_eq!(ledger.read(&bytes), Err("is damaged".to_owned()));
}

#[test]
fn a_midi_file_with_the_least_frame_rate_is_refused() {
    let clip = Reader::named("clip").unwrap();
    let [good, mut bad] = [1, 1].map(|at| clip.seeds().remove(at));
    bad[12] = 0x80;
    for song in [[&good[..14], &bad].concat(), bad] {
        assert!(clip.read(&song).unwrap_err().ends_with("its frame rate is invalid"));
    }
}

#[test]
fn a_host_is_written_in_ascii() {
    for address in ["https://Bücher.example/a", "https://B%C3%BCcher.example/a", "file://Bücher/a"] {
        assert!(Address::parse(address.as_ref()).unwrap_err().to_string().contains("Punycode"), "{address}");
    }
}

#[test]
fn the_content_tells_the_format_in_utf_16_too() {
    let wide = |reader: &str| {
        let text = String::from_utf8(Reader::named(reader).unwrap().seeds().remove(0)).unwrap();
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    use fewest_machines::read::Format;
    assert_eq!(Format::of("a.json", &wide("graphwalker")), Some(Format::GraphWalker));
    assert_eq!(Format::of("a.xml", &wide("scxml")), Some(Format::Scxml));
    assert_eq!(fewest_tables::Format::of("a.xml", &wide("dmn")), Some(fewest_tables::Format::Dmn));
}
