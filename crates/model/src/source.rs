//! The text of an input file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use flate2::read::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::{Diagnostic, Origin};

/// The most bytes that an input may hold, once unpacked.
pub(crate) const MOST_BYTES: u64 = 128 << 20;

/// A stretch of a [`Source`], in bytes.
pub type Span = Range<usize>;

/// The encoding that an XML declaration names. Editors leave that line as it is when they save a file as UTF-8.
fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml ").filter(|_| str::from_utf8(bytes).is_err())?;
    let mut parts = declaration.split(|&byte| byte == b'>').next()?.split(|byte| b"\"'".contains(byte));
    parts.find(|part| part.trim_ascii_start().starts_with(b"encoding"))?;
    encoding_rs::Encoding::for_label(parts.next()?).map(encoding_rs::Encoding::output_encoding)
}

/// Text with a name. Every line ends in `\n`, whatever the file used.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// Whether the text shows a worksheet: a line for each row, and tabs between the cells.
    pub(crate) is_worksheet: bool,
}

impl Source {
    /// Text that messages will call `name`.
    pub fn new(name: impl Into<String>, text: &str) -> Source {
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        Source { name: name.into(), text, line_starts: OnceLock::new(), is_worksheet: false }
    }

    /// Reads a text file, and unpacks it if its name ends in `.gz`.
    pub fn read(path: &Path) -> Result<Source, Diagnostic> {
        Source::decode(path.display().to_string(), &read_bytes(path)?)
    }

    /// Turns UTF-8, or UTF-16 with a byte order mark, into text. XML may declare another encoding.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Result<Source, Diagnostic> {
        let (text, encoding, is_damaged) = declared_encoding(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes);
        let source = Source::new(name, &text);
        let damage = is_damaged.then(|| source.text.find(char::REPLACEMENT_CHARACTER)).flatten();
        match damage.or_else(|| source.text.find('\0')) {
            None => Ok(source),
            Some(at) => {
                let message = format!("the file is not {} text", encoding.name());
                Err(source.error(at..at, message).with_help("save it with the encoding UTF-8"))
            }
        }
    }

    /// The text in the first `most` bytes of a file, without leading space. It serves to tell the format.
    pub fn start_of(bytes: &[u8], most: usize) -> String {
        encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(most)]).0.trim_start().to_owned()
    }

    /// What messages call the text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line that holds the byte at `offset`, counted from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The line that holds the byte at `offset`, without its end.
    pub(crate) fn line_around(&self, offset: usize) -> Span {
        let (starts, line) = (self.line_starts(), self.line_at(offset));
        starts[line - 1]..starts.get(line).map_or(self.text.len(), |next| next - 1)
    }

    /// Says where the constraint `text`, which starts at `offset`, comes from.
    pub(crate) fn origin(&self, offset: usize, text: &str) -> Origin {
        Origin { line: self.line_at(offset), text: text.trim().to_owned() }
    }

    /// Where `part`, a slice of this text, stands.
    pub fn span_of(&self, part: &str) -> Span {
        span_within(&self.text, part)
    }

    /// Parses `part`, a slice of this text, as JSON. An error points at the mistake.
    pub fn parse_json<'a, T: serde::Deserialize<'a>>(&self, part: &'a str) -> Result<T, Diagnostic> {
        serde_json::from_str(part).map_err(|error| self.json_error(part, &error))
    }

    /// Points at the mistake that was found in `part`, a slice of this text.
    pub fn json_error(&self, part: &str, error: &serde_json::Error) -> Diagnostic {
        let line: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let within = (0..=line + error.column().saturating_sub(1)).rfind(|&at| part.is_char_boundary(at));
        let at = self.span_of(part).start + within.unwrap_or(0);
        let message = error.to_string();
        self.error(at..at, message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason))
    }

    /// Points at the mistake that was found in this text as TOML.
    pub fn toml_error(&self, error: &toml::de::Error) -> Diagnostic {
        let span = error.span().filter(|span| self.text.get(span.clone()).is_some());
        self.error(span.unwrap_or(0..0), error.message())
    }

    fn line_starts(&self) -> &[usize] {
        let after_ends = self.text.match_indices('\n').map(|(end, _)| end + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_ends).collect())
    }
}

/// Where `part`, a slice of `whole`, stands in it.
pub(crate) fn span_within(whole: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    debug_assert!(start + part.len() <= whole.len());
    start..start + part.len()
}

/// One form for texts that look the same: accents are joined to their letters, and no-break spaces are plain ones.
pub(crate) fn as_seen(text: &str) -> Cow<'_, str> {
    let plain = |own| if matches!(own, '\u{a0}' | '\u{202f}') { ' ' } else { own };
    if text.is_ascii() { text.into() } else { text.nfc().map(plain).collect() }
}

/// Whether the file's name ends in a dot and `ending`, in any case.
pub(crate) fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// The ending that tells what a file holds, in lower case: `csv` for `A.CSV` and for `a.csv.gz`.
pub fn ending(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    let unpacked = path.file_stem().filter(|_| has_ending(path, "gz")).map_or(path, Path::new);
    unpacked.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

static IS_INPUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Lets `-` give what it gave once more, for a job that goes through its inputs again.
pub fn rewind_standard_input() {
    IS_INPUT_TAKEN.store(false, Ordering::Relaxed);
}

/// `-` is standard input, which is read to just past `most`.
fn open(path: &Path, most: u64) -> io::Result<Box<dyn Read>> {
    static INPUT: OnceLock<Vec<u8>> = OnceLock::new();
    Ok(match path {
        _ if has_ending(path, "gz") => Box::new(MultiGzDecoder::new(File::open(path)?)),
        _ if path != "-" => Box::new(File::open(path)?),
        _ if !IS_INPUT_TAKEN.swap(true, Ordering::Relaxed) => {
            let mut bytes = Vec::new();
            if INPUT.get().is_none() {
                io::stdin().take(most + 1).read_to_end(&mut bytes)?;
            }
            Box::new(&INPUT.get_or_init(|| bytes)[..])
        }
        _ => return Err(io::Error::other("standard input can be read only once; give a file")),
    })
}

/// The bytes of a file, unpacked if its name ends in `.gz`; or for `-` those of standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    read_bytes_up_to(path, MOST_BYTES)
}

/// As [`read_bytes`], but more than `most` are refused.
pub fn read_bytes_up_to(path: &Path, most: u64) -> Result<Vec<u8>, Diagnostic> {
    let size = path.metadata().map_or(0, |metadata| metadata.len());
    if size > most {
        return Err(larger_than(&path.display().to_string(), most));
    }
    let read = || -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(size as usize);
        open(path, most)?.take(most + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
    if bytes.len() as u64 > most { Err(larger_than(&path.display().to_string(), most)) } else { Ok(bytes) }
}

/// The refusal of a file with more than [`MOST_BYTES`].
pub(crate) fn too_large(name: &str) -> Diagnostic {
    larger_than(name, MOST_BYTES)
}

fn larger_than(name: &str, most: u64) -> Diagnostic {
    Diagnostic::error(format!("{name} holds more than the limit of {} MiB", most >> 20))
}
