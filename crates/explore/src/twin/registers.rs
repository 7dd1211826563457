//! What registers hold, and how sources are read and written.

use std::borrow::Cow;
use std::rc::Rc;

use super::Machine;
use super::number::{Number, Seen, Width};
use super::program::{Register, Source};

/// The symbolic side of a value. References are seen through.
#[derive(Clone, Default)]
pub(super) enum Held {
    #[default]
    Plain,
    Number(Number),
    Record(Rc<Record>),
    /// Whatever this source holds when the register is read.
    Later(&'static Source),
    /// Whatever is put here escapes.
    Doomed,
}

/// An aggregate that lifted code has built. Only such a one is known to be reached in no other way.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub name: &'static str,
    pub fields: Vec<(Cow<'static, str>, Held)>,
    pub is_open: bool,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Held> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }
}

impl Held {
    /// What `Some` or `Ok` holds.
    pub fn content(&self) -> Option<Held> {
        match self {
            Held::Record(record) if matches!(record.name, "Some" | "Ok") => record.field("0").cloned(),
            _ => None,
        }
    }
}

impl Machine {
    fn register(&mut self, register: Register) -> &mut Held {
        let at = self.frame().base + register as usize;
        &mut self.registers[at]
    }

    pub(super) fn put(&mut self, register: Register, held: Held) {
        match (self.register(register), held) {
            (Held::Doomed, Held::Later(source)) => self.doom(source),
            (Held::Doomed, held) => self.escape(&held),
            (own, held) => *own = held,
        }
    }

    pub(super) fn get(&mut self, register: Register) -> Held {
        match self.register(register).clone() {
            Held::Later(source) => self.read(source),
            Held::Doomed => Held::Plain,
            held => held,
        }
    }

    pub(super) fn read(&mut self, source: &Source) -> Held {
        let (base, name) = match source {
            Source::Plain => return Held::Plain,
            Source::Variable(register) | Source::Temporary(register) => return self.get(*register),
            Source::Lent(place) => return self.read(place),
            &Source::Record { name, fields, is_open } => {
                let fields = fields.iter().map(|(name, source)| (Cow::from(*name), self.read(source))).collect();
                return Held::Record(Rc::new(Record { name, fields, is_open }));
            }
            Source::Field(base, _) | Source::Part(base, _) | Source::Element(base, _) => {
                (self.read(base), self.key(source))
            }
        };
        let Held::Record(record) = &base else { return Held::Plain };
        let is_array = record.name == "[]" || !matches!(source, Source::Element(..));
        record.field(&name).filter(|_| is_array).cloned().unwrap_or_else(|| {
            // It is reached through `Deref` or `Index`, by code that may look at any field.
            if !matches!(source, Source::Part(..)) && (!record.is_open || !is_array) {
                self.escape(&base);
            }
            Held::Plain
        })
    }

    /// The name of the field that a source is.
    fn key(&mut self, source: &Source) -> Cow<'static, str> {
        match *source {
            Source::Field(_, name) | Source::Part(_, name) => name.into(),
            Source::Element(_, index) => match self.get(index) {
                Held::Number(index) => index.value.to_string().into(),
                _ => "".into(),
            },
            _ => "".into(),
        }
    }

    pub(super) fn store(&mut self, place: &Source, held: Held) {
        match place {
            Source::Variable(register) | Source::Temporary(register) => self.put(*register, held),
            Source::Lent(place) => self.store(place, held),
            // A literal dies with the call that changed it.
            Source::Record { .. } => {}
            Source::Field(base, _) | Source::Element(base, _) => {
                let (name, is_element) = (self.key(place), matches!(place, Source::Element(..)));
                let Held::Record(mut record) = self.read(base) else { return self.escape(&held) };
                match record.fields.iter().position(|field| field.0 == name) {
                    Some(at) if is_element == (record.name == "[]") => Rc::make_mut(&mut record).fields[at].1 = held,
                    None if record.is_open && !is_element => Rc::make_mut(&mut record).fields.push((name, held)),
                    _ => return [held, Held::Record(record)].iter().for_each(|own| self.escape(own)),
                }
                self.store(base, Held::Record(record));
            }
            Source::Plain | Source::Part(..) => self.escape(&held),
        }
    }

    /// Lets a source escape, both what it holds now and what will be computed for it.
    pub(super) fn doom(&mut self, source: &Source) {
        match source {
            Source::Temporary(register) => match std::mem::replace(self.register(*register), Held::Doomed) {
                Held::Later(source) => self.doom(source),
                held => self.escape(&held),
            },
            Source::Record { fields, .. } => fields.iter().for_each(|field| self.doom(&field.1)),
            Source::Element(base, _) | Source::Lent(base) => self.doom(base),
            Source::Field(base, _) | Source::Part(base, _) if !is_stable(base) => self.doom(base),
            _ => {
                let held = self.read(source);
                self.escape(&held);
            }
        }
    }

    /// A value as a number, if its type is one. What does not agree with the plain value was changed unseen.
    pub(super) fn see(&mut self, held: Held, seen: Option<Seen>) -> Option<Number> {
        match &held {
            Held::Number(own) if seen == Some(Seen { value: own.value, width: own.width }) => return Some(*own),
            Held::Number(own) if own.width == Width::BOOL && self.decided.contains(&own.term) => {}
            _ => self.escape(&held),
        }
        seen.map(|seen| self.constant(seen))
    }
}

/// Whether a source can be read before its expression is evaluated.
fn is_stable(source: &Source) -> bool {
    match source {
        Source::Field(base, _) | Source::Part(base, _) => is_stable(base),
        other => matches!(other, Source::Variable(_) | Source::Plain),
    }
}
