//! A technique's TOML file.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use fewest_model::{Diagnostic, Source};
use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::{Best, Condense, Group, Level, Technique, TechniqueBuilder, Text};
use crate::{COVERED, fuzzy};

/// The newest version of the format, and the one of a file that names none.
const VERSION: i64 = 1;

type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize)]
struct Outline {
    version: Option<Spanned<i64>>,
    fuzzy: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FuzzyFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    about: String,
    fuzzy: fuzzy::Section,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    #[serde(default)]
    about: String,
    level: Option<Level>,
    #[serde(default)]
    at_halt: AtHalt,
    #[serde(default)]
    optional: BTreeMap<String, f64>,
    #[serde(default)]
    vectors: Table<StateEntry>,
    #[serde(default)]
    elements: Table<StateEntry>,
    award: Award,
    #[serde(default)]
    update: Update,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum AtHalt {
    #[default]
    Stop,
    Restart,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `start` and `update`")]
struct StateEntry {
    over: Option<Spanned<String>>,
    start: Spanned<Entry>,
    update: Option<Spanned<String>>,
    apply: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `combine` and `condense`")]
struct GroupEntry {
    combine: Spanned<String>,
    #[serde(default)]
    condense: Condense,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `groups` and `combine`")]
struct Award {
    #[serde(default)]
    groups: Table<GroupEntry>,
    combine: Spanned<Entry>,
    nil: Option<Spanned<String>>,
    #[serde(default)]
    best: Best,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `groups`")]
struct Update {
    groups: Table<GroupEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Explained {
    value: Spanned<String>,
    why: Option<Spanned<String>>,
}

/// A place that takes several kinds of value. An untagged enum would lose their spans.
enum Entry {
    Formula(String),
    Explained(Explained),
    Tuple(Vec<Spanned<Entry>>),
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entry, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number, or a formula in quotes")
    }

    fn visit_str<E>(self, text: &str) -> Result<Entry, E> {
        Ok(Entry::Formula(text.to_owned()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Entry, E> {
        Ok(Entry::Formula(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Entry, E> {
        Ok(Entry::Formula(number.to_string()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        Explained::deserialize(MapAccessDeserializer::new(map)).map(Entry::Explained)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Entry, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Entry::Tuple)
    }
}

impl Technique {
    /// Reads a technique from TOML.
    pub fn parse(source: &Source) -> Result<Technique, Diagnostic> {
        let outline: Outline = decode(source)?;
        if let Some(version) = outline.version.filter(|version| *version.get_ref() != VERSION) {
            return Err(source.error(version.span(), format!("this program reads techniques of version {VERSION}")));
        }
        let shared = Arc::new(source.clone());
        if outline.fuzzy.is_some() {
            let FuzzyFile { about, fuzzy, .. } = decode(source)?;
            return Ok(Technique { about, controller: Some(fuzzy.read(&shared)?.into()), ..Technique::default() });
        }
        Reader { source: shared, builder: Technique::builder() }.read(decode(source)?)
    }
}

fn decode<T: serde::de::DeserializeOwned>(source: &Source) -> Result<T, Diagnostic> {
    toml::from_str(source.text()).map_err(|error| source.toml_error(&error))
}

struct Reader {
    source: Arc<Source>,
    builder: TechniqueBuilder,
}

impl Reader {
    fn read(mut self, file: File) -> Result<Technique, Diagnostic> {
        for (name, entry) in file.vectors {
            let over = entry.over.clone().map_or_else(|| COVERED.to_owned(), Spanned::into_inner);
            self.add_state(name, Some(over), entry)?;
        }
        for (name, entry) in file.elements {
            if let Some(over) = entry.over {
                return Err(self
                    .text(over)
                    .error("a free element follows no matrix")
                    .with_help("move it to `[vectors]`"));
            }
            self.add_state(name, None, entry)?;
        }
        for (name, entry) in file.award.groups {
            let group = self.group(name, entry)?;
            self.builder.technique.award_groups.push(group);
        }
        for (name, entry) in file.update.groups {
            let group = self.group(name, entry)?;
            self.builder.technique.update_groups.push(group);
        }
        let span = file.award.combine.span();
        let parts = match file.award.combine.into_inner() {
            Entry::Tuple(parts) if parts.is_empty() => return Err(self.source.error(span, "the award is empty")),
            Entry::Tuple(parts) => parts,
            part => vec![Spanned::new(span, part)],
        };
        for part in parts {
            let (value, why) = match part.get_ref() {
                Entry::Explained(part) => (self.text(part.value.clone()), part.why.clone().map(|why| self.text(why))),
                _ => (self.formula(part)?, None),
            };
            self.builder.add_part(value, why)?;
        }
        self.builder.technique.nil = file.award.nil.map(|nil| self.builder.written(self.text(nil))).transpose()?;
        self.builder.technique.restarts = file.at_halt == AtHalt::Restart;
        self.builder.technique.level = file.level;
        let builder = self.builder.about(&file.about).best(file.award.best);
        file.optional.iter().fold(builder, |builder, (name, value)| builder.optional(name, *value)).build()
    }

    fn add_state(&mut self, name: Spanned<String>, over: Option<String>, entry: StateEntry) -> Result<(), Diagnostic> {
        let [update, apply] = [entry.update, entry.apply].map(|text| text.map(|text| self.text(text)));
        self.builder.add_state(self.text(name), over, self.formula(entry.start)?, update, apply)
    }

    fn group(&self, name: Spanned<String>, entry: GroupEntry) -> Result<Group, Diagnostic> {
        self.builder.group(self.text(name), self.text(entry.combine), entry.condense)
    }

    fn formula(&self, entry: Spanned<Entry>) -> Result<Text, Diagnostic> {
        let span = entry.span();
        match entry.into_inner() {
            Entry::Formula(formula) => Ok(self.text(Spanned::new(span, formula))),
            _ => Err(self.source.error(span, "expected a number, or a formula in quotes")),
        }
    }

    fn text(&self, text: Spanned<String>) -> Text {
        Text::of(&self.source, text)
    }
}
