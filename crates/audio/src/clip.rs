//! The user's own inputs: WAV and MIDI files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use waveadapter::{WavError, WavReader};

use crate::midi::Song;
use crate::{Error, LONGEST, Sound};

/// The seconds that a test goes on after a song, so that releases are heard.
const RELEASE: f64 = 0.5;

/// A MIDI file of a minute is far smaller.
const MOST_MIDI_BYTES: u64 = 4 << 20;

/// A WAV or MIDI file.
#[derive(Clone, Debug)]
pub struct Clip {
    /// The name of its file, which tests know it by.
    pub name: String,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Sound(Sound),
    Song(Song),
}

impl Clip {
    /// Reads a file, whatever its ending.
    pub fn read(path: &Path) -> Result<Clip, Error> {
        let content = content(path).map_err(|why| Error::Refused(format!("{} {why}", path.display())))?;
        Ok(Clip { name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), content })
    }

    /// Its samples, if it is a WAV file.
    pub fn sound(&self) -> Option<&Sound> {
        if let Content::Sound(sound) = &self.content { Some(sound) } else { None }
    }

    pub(crate) fn song(&self) -> Option<&Song> {
        if let Content::Song(song) = &self.content { Some(song) } else { None }
    }

    /// How long a test must be to play all of it.
    pub(crate) fn frames(&self, rate: u32) -> usize {
        match &self.content {
            Content::Sound(sound) => sound.frames(),
            Content::Song(song) => ((song.seconds() + RELEASE) * f64::from(rate)).round() as usize,
        }
    }

    pub(crate) fn hash(&self) -> String {
        let bytes = match &self.content {
            Content::Sound(sound) => sound.to_wav(),
            Content::Song(song) => serde_json::to_vec(song).expect("times are finite"),
        };
        blake3::hash(&bytes).to_string()
    }
}

fn too_long() -> String {
    format!("is longer than the limit of {} s", LONGEST.as_secs())
}

fn content(path: &Path) -> Result<Content, String> {
    let unreadable = |error: io::Error| format!("cannot be read: {error}");
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    match file.fill_buf().map_err(unreadable)? {
        [b'M', b'T', b'h', b'd', ..] => {
            let mut bytes = Vec::new();
            if file.take(MOST_MIDI_BYTES).read_to_end(&mut bytes).map_err(unreadable)? as u64 == MOST_MIDI_BYTES {
                return Err(format!("is larger than the limit of {} MB", MOST_MIDI_BYTES >> 20));
            }
            let song = Song::parse(&bytes)?;
            if song.seconds() > LONGEST.as_secs_f64() { Err(too_long()) } else { Ok(Content::Song(song)) }
        }
        [_, _, _, _, _, _, _, _, b'W', b'A', b'V', b'E', ..] => sound(file).map(Content::Sound),
        _ => Err("is no WAV or MIDI file; export it as one".to_owned()),
    }
}

fn sound(file: BufReader<File>) -> Result<Sound, String> {
    let unreadable = |error| match error {
        WavError::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => "is cut short".to_owned(),
        error => format!("cannot be read as a WAV file: {error}"),
    };
    let size = file.get_ref().metadata().map_or(usize::MAX, |own| own.len() as usize);
    let mut reader = WavReader::new(file).map_err(unreadable)?;
    let (rate, channels) = (reader.sample_rate(), reader.channels());
    // A file that was written to a pipe claims the greatest length that there can be.
    if reader.frames().min(size / reader.params().frame_bytes().max(1)) > LONGEST.as_secs() as usize * rate + 1024 {
        return Err(too_long());
    }
    let samples: Vec<f32> = reader.read_all_to_float().map_err(unreadable)?.take_data();
    match samples.iter().position(|sample| !sample.is_finite()) {
        _ if samples.is_empty() => Err("holds no samples".to_owned()),
        Some(at) => Err(format!("holds NaN or infinity at {:.4} s", (at / channels) as f64 / rate as f64)),
        None => Ok(Sound::of_interleaved(rate as u32, channels, &samples)),
    }
}
