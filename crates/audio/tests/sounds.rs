//! Signals, distances and diagnoses, against values that are known beforehand.

use fewest_audio::{Clip, Distance, Signal, Sound, diagnose};
use itertools::Itertools;

fn changed(sound: &Sound, change: impl Fn(&[f32], usize) -> f32) -> Sound {
    let channel = |samples: &Vec<f32>| (0..samples.len()).map(|at| change(samples, at)).collect();
    Sound { rate: sound.rate, channels: sound.channels.iter().map(channel).collect() }
}

/// If this fails, old baselines hold other inputs than new runs play, and the model's version must rise.
#[test]
fn signals_keep_their_bits() {
    let bytes = Signal::NAMES.map(|(_, signal)| signal.generate(48000, 3, 4801).to_wav()).concat();
    assert_eq!(&blake3::hash(&bytes).to_string()[..16], "7a2fc2154778353d");
}

fn chunk(tag: &[u8], body: &[u8]) -> Vec<u8> {
    [tag, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// The format of one channel at 8 kHz.
fn format(code: u16, bits: u16, extension: &[u8]) -> Vec<u8> {
    let words = [code, 1, 8000, 0, 1000 * bits, 0, bits / 8, bits].map(u16::to_le_bytes).concat();
    chunk(b"fmt ", &[&words, extension].concat())
}

fn read(chunks: &[&[u8]]) -> Result<Vec<f32>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())).unwrap();
    Clip::read(file.path()).map(|clip| clip.sound().unwrap().channels.concat()).map_err(|error| error.to_string())
}

#[test]
fn wav_files_as_programs_write_them_give_the_same_samples() {
    let (short, samples) = (format(1, 16, &[]), [0, 0x40, 0, 0xe0]);
    let data = |bytes: &[u8]| chunk(b"data", bytes);
    let of_24_bits = b"\x16\0\x18\0\x04\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71";
    let files: [&[&[u8]]; 7] = [
        &[&short, &data(&samples), &chunk(b"LIST", b"INFO")],
        &[&chunk(b"bext", &[0; 603]), &short, &data(&samples)],
        &[&short, b"data\xff\xff\xff\xff", &samples],
        &[&format(1, 8, &[]), &data(&[192, 96])],
        &[&format(1, 32, &[0, 0]), &data(&[0, 0, 0, 0x40, 0, 0, 0, 0xe0])],
        &[&format(0xfffe, 32, of_24_bits), &data(&[0, 0, 0, 0x40, 0, 0, 0, 0xe0])],
        &[&format(3, 64, &[]), &data(&[0.5, -0.25].map(f64::to_le_bytes).concat())],
    ];
    for (at, chunks) in files.into_iter().enumerate() {
        assert_eq!(read(chunks), Ok(vec![0.5, -0.25]), "{at}");
    }
    let refusal = |chunks: &[&[u8]], words: &str| assert!(read(chunks).unwrap_err().contains(words), "{words}");
    refusal(&[&format(3, 32, &[]), &data(&f32::NAN.to_le_bytes())], "holds NaN");
    refusal(&[&short, &data(&[])], "holds no samples");
    refusal(&[&short, &data(&vec![0; 2 * 8000 * 61])], "longer than the limit");
}

#[test]
fn each_channel_gets_another_signal() {
    for (name, signal) in Signal::NAMES {
        let channels = signal.generate(44100, 6, 441).channels;
        let is_distinct = channels.iter().tuple_combinations().all(|(one, other)| one != other);
        assert_eq!(is_distinct, !["silence", "mono-noise"].contains(&name), "{name}");
    }
}

#[test]
fn a_distance_is_that_of_the_worst_channel() {
    let old = Sound { rate: 8000, channels: vec![vec![0.0; 4], vec![1.0; 4]] };
    let new = Sound { rate: 8000, channels: vec![vec![-0.0, 0.0, 0.5, 0.0], vec![1.0; 4]] };
    let distance = Distance::between(&old, &new);
    assert_eq!((distance.rmse, distance.peak), (0.25, 0.5));
    let noise = Signal::Noise.generate(44100, 1, 20000);
    let louder = Distance::between(&noise, &changed(&noise, |own, at| own[at] * 10.0));
    assert!((louder.spectral - 20.0).abs() < 1e-3, "{louder}");
}

#[test]
fn gain_delay_and_polarity_are_recovered_from_any_signal() {
    for signal in [Signal::Mix, Signal::Steps, Signal::Sweep, Signal::Noise, Signal::Impulse] {
        let old = signal.generate(44100, 1, 22050);
        for lag in [-300, -1, 1, 64, 2048] {
            let new = changed(&old, |own, at| own.get(at.wrapping_add_signed(-lag)).map_or(0.0, |own| own * -0.5));
            let expected = format!("channel 1: latency {lag:+} samples, polarity inverted, gain -6.021 dB");
            assert_eq!(diagnose(&old, &new), [expected], "{signal:?}");
        }
    }
}

#[test]
fn a_filter_and_swapped_channels_are_named() {
    let old = Signal::Noise.generate(48000, 2, 20000);
    let duller = diagnose(&old, &changed(&old, |own, at| (own[at] + own[at.saturating_sub(1)]) / 2.0));
    assert!(duller.iter().all(|line| line.contains("spectrum, most near 2")), "{duller:?}");
    let swapped = Sound { rate: 48000, channels: old.channels.iter().rev().cloned().collect() };
    assert_eq!(diagnose(&old, &swapped), ["channel 1: what channel 2 was", "channel 2: what channel 1 was"]);
    assert_eq!(diagnose(&old, &old), [""; 0]);
}
