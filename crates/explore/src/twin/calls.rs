//! Passes symbolic values into lifted functions and out of them.

use std::rc::Rc;

use super::Machine;
use super::number::Seen;
use super::program::{Call, Register, Shape, Source, Twin};
use super::registers::{Held, Record};

/// A lifted function that is running.
pub(super) struct Activation {
    pub twin: &'static Twin,
    /// Its first register.
    pub base: usize,
    /// The call whose arguments it took, and those among them that are copied back.
    call: Option<(&'static Call, Vec<usize>)>,
    /// Whether a `?` is returning from it.
    pub is_trying: bool,
    /// The variables whose new values escape.
    pub exposed: Vec<Register>,
}

/// A call that has been announced, and has not returned.
pub(super) struct Pending {
    pub call: &'static Call,
    /// How many frames there were.
    depth: usize,
    /// The type of the function that a path names, or else that of the receiver, with its value if it is a number.
    pub callee: &'static str,
    pub receiver: (&'static str, Option<Seen>),
    /// The receiver's symbolic side before the arguments were evaluated, which may change it.
    early: Option<Held>,
    pub lent_numbers: Vec<usize>,
    is_taken: bool,
}

impl Pending {
    pub fn receiver_type(&self) -> &'static str {
        let mut name = self.receiver.0;
        while let Some(inner) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
            name = inner;
        }
        name
    }

    /// The shape of what the call builds, if it is to the constructor of a struct or a variant of this type.
    fn shape(&self, result: &str) -> Option<Shape> {
        let name = Some(self.call.name).filter(|own| own.starts_with(char::is_uppercase))?;
        let is_result = |path| without_arguments(path).eq(without_arguments(result));
        let callee = self.callee.trim_end_matches("::{{constructor}}");
        let is_variant = callee.rsplit_once("::").is_some_and(|(owner, _)| is_result(owner));
        (is_variant || is_result(callee)).then_some(Shape { name, is_variant })
    }

    /// Whether this is a call of the function itself, and not of one that is not lifted and only passes it on.
    fn is_to(&self, twin: &Twin, path: &str, receiver: &str) -> bool {
        let path = path.rsplit_once("::").map_or("", |(function, _)| function);
        self.call.arguments.len() == twin.lent.len()
            && match self.callee {
                "" => self.call.name == twin.name && !receiver.is_empty() && self.receiver_type() == receiver,
                callee => callee == path || without_arguments(callee).eq(without_arguments(path)),
            }
    }
}

/// The letters of a path outside its generic arguments, which an item within a generic function does not know.
fn without_arguments(path: &str) -> impl Iterator<Item = u8> {
    let (mut depth, mut before) = (0, b':');
    path.bytes().filter(move |&letter| {
        let opens = letter == b'<' && (depth > 0 || before.is_ascii_alphanumeric() || before == b'_');
        let closes = letter == b'>' && depth > 0 && before != b'-';
        (depth, before) = (depth + i32::from(opens) - i32::from(closes), letter);
        depth == 0 && !closes
    })
}

impl Machine {
    pub(super) fn frame(&mut self) -> &mut Activation {
        self.frames.last_mut().expect("hooks run within a frame")
    }

    pub(super) fn pending(&mut self) -> &mut Pending {
        self.calls.last_mut().expect("a call is announced before its parts")
    }

    pub(super) fn announce(&mut self, call: &'static Call) {
        self.put(call.result, Held::Plain);
        let (depth, (callee, receiver, early, lent_numbers, is_taken)) = (self.frames.len(), Default::default());
        self.calls.push(Pending { call, depth, callee, receiver, early, lent_numbers, is_taken });
    }

    pub(super) fn note_receiver(&mut self, receiver: (&'static str, Option<Seen>)) {
        let call = self.pending().call;
        self.place = (call.line, None);
        let early = (call.arguments.len() > 1).then(|| self.read(&call.arguments[0]));
        let pending = self.pending();
        (pending.receiver, pending.early) = (receiver, early);
    }

    /// Takes the present frame's latest call, if it is the one that is meant.
    pub(super) fn take_call(&mut self, is_meant: impl FnOnce(&Pending) -> bool) -> Option<&'static Call> {
        let pending =
            self.calls.last_mut().filter(|own| own.depth == self.frames.len() && !own.is_taken && is_meant(own))?;
        pending.is_taken = true;
        self.place = (pending.call.line, None);
        Some(pending.call)
    }

    /// Opens a frame, unless nothing symbolic can reach it.
    pub(super) fn enter(&mut self, twin: &'static Twin, path: &str, receiver: &str) -> bool {
        if self.frames.is_empty() && !twin.is_root {
            return false;
        }
        let (base, call) = (self.registers.len(), self.take_call(|own| own.is_to(twin, path, receiver)));
        self.registers.resize(base + twin.registers as usize, Held::Plain);
        let mut copied_back = Vec::new();
        for (at, source) in call.iter().flat_map(|call| call.arguments).enumerate() {
            let mut held = self.pending().early.take().unwrap_or_else(|| self.read(source));
            // A receiver whose type is `Self` is the value itself, so its fields can be followed from here on.
            let is_owner = at == 0 && !receiver.is_empty() && self.pending().receiver.0 == receiver;
            if twin.lent[at] && is_owner && matches!(held, Held::Plain) {
                held = Held::Record(Rc::new(Record { is_open: true, ..Record::default() }));
            }
            if twin.lent[at] && (!matches!(held, Held::Plain) || self.is_own(at, source)) {
                copied_back.push(at);
            } else if matches!(source, Source::Lent(_)) && !twin.lent[at] && (at > 0 || receiver.is_empty()) {
                // It may be written to under another type, such as a generic one.
                held = self.given_up([held]);
            }
            self.registers[base + 1 + at] = held;
        }
        let call = call.map(|call| (call, copied_back));
        self.frames.push(Activation { twin, base, call, is_trying: false, exposed: Vec::new() });
        if twin.name == "drop" && path.contains("::Drop") {
            let owner = receiver.split('<').next().and_then(|own| own.rsplit("::").next()).unwrap_or_default();
            if self.filled.iter().any(|&name| name.is_empty() || name == owner) {
                self.place = (twin.line, None);
                self.report();
            }
        }
        true
    }

    /// Whether an argument lends a number of the caller's, or passes on what the caller was lent.
    fn is_own(&mut self, argument: usize, source: &Source) -> bool {
        let lent = self.frame().twin.lent;
        let is_passed_on =
            matches!(source, Source::Lent(Source::Variable(own)) if lent.get(*own as usize - 1) == Some(&true));
        is_passed_on || self.pending().lent_numbers.contains(&argument)
    }

    pub(super) fn leave(&mut self) {
        let (twin, is_cut_short) = (self.frame().twin, self.frame().is_trying || std::thread::panicking());
        self.place = (twin.line, None);
        let result = if is_cut_short { Held::Plain } else { self.get(0) };
        let (call, copied_back) = self.frame().call.take().unzip();
        let mut written = Vec::new();
        for at in (0..twin.lent.len()).filter(|&at| twin.lent[at]) {
            let held = self.get(at as u32 + 1);
            if copied_back.as_ref().is_some_and(|own| own.contains(&at)) {
                written.push((at, held))
            } else {
                self.escape(&held)
            }
        }
        if call.is_none() {
            self.escape(&result);
        }
        let base = self.frame().base;
        self.frames.pop();
        self.registers.truncate(base);
        if let Some(call) = call {
            self.place = (call.line, None);
            written.into_iter().for_each(|(at, held)| self.store(&call.arguments[at], held));
            self.put(call.result, result);
        }
    }

    /// A call has returned. Unless a twin took it, its arguments escape, or it is a constructor or a known function.
    pub(super) fn conclude(&mut self, result_type: &str, result: Option<Seen>) {
        let Some(mut pending) = self.calls.pop().filter(|own| !own.is_taken) else { return };
        let call = pending.call;
        self.place = (call.line, Some(call.name).filter(|name| !name.is_empty()));
        let read = |source| pending.early.take().unwrap_or_else(|| self.read(source));
        let arguments: Vec<_> = call.arguments.iter().map(read).collect();
        let keeps_loan = || call.arguments.iter().any(|source| matches!(source, Source::Lent(_)));
        if let Some(shape) = pending.shape(result_type).filter(|_| !keeps_loan()) {
            let fields = arguments.into_iter().enumerate().map(|(at, held)| (at.to_string().into(), held)).collect();
            let held = self.built(Record { shape, fields, is_open: false });
            self.put(call.result, held);
        } else if arguments.iter().any(|held| !matches!(held, Held::Plain)) {
            let held = self.known_function(&pending, &arguments, result).unwrap_or_else(|| self.given_up(arguments));
            self.put(call.result, held);
        }
    }

    /// A call did not return: it panicked, or an argument left the function before it was made.
    pub(super) fn abandon(&mut self) {
        if std::thread::panicking() { self.conclude("", None) } else { _ = self.calls.pop() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_arguments_leave_a_path_at_any_depth() {
        let bare = |path| String::from_utf8(without_arguments(path).collect()).unwrap();
        assert_eq!(bare("a::Pair<Vec<u8>, fn(u8) -> Box<u8>>::new"), "a::Pair::new");
        assert_eq!(bare("<a::B<u8> as c::D>::run"), "<a::B as c::D>::run");
    }
}
