//! Random C++, run by the interpreter and by the system's compiler.

use std::fmt::Write;
use std::process::Command;

use fewest_machines::interpreter::FaultKind;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{art, drive, shown};

const MEMBERS: &str = "
    enum Level { LOW = -1, MID, HIGH = 9 };
    struct Cell { short x = 3; unsigned char y = 200; int grow(int by) { y += by; return x; } };
    bool b = true; signed char c = -100; unsigned char uc = 250; short s = -300; unsigned short us = 65000; int i = 1000;
    unsigned u = 4000000000u; long long l = -5000000000; unsigned long long ul = 18000000000000000000u;
    Level level = HIGH; Cell cell; int list[4] = {5, -6, 7}; double d = 2.5; float f = 0.1f;
    short narrow(unsigned char value) { return value * 200; }
    void add(int &to, long long amount) { to += amount % 1000; i ^= 1; }";

const PLACES: [&str; 14] =
    ["b", "c", "uc", "s", "us", "i", "u", "l", "ul", "cell.x", "cell.y", "list[1]", "list[u % 4]", "local"];
const LITERALS: [&str; 16] = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "31",
    "255",
    "100000",
    "1u",
    "0x80000000",
    "2147483647",
    "3ll",
    "'a'",
    "true",
    "level",
    "LOW",
];
const TYPES: [&str; 9] = ["bool", "char", "uint8_t", "short", "uint16_t", "int", "unsigned", "int64_t", "uint64_t"];

struct Writer(Xoshiro256PlusPlus);

impl Writer {
    fn pick<'a>(&mut self, all: &[&'a str]) -> &'a str {
        all[self.0.random_range(0..all.len())]
    }

    /// It has no effects, so the order of its operands does not matter.
    fn whole(&mut self, depth: u32) -> String {
        if depth == 0 {
            let all = if self.0.random() { &PLACES[..] } else { &LITERALS };
            return self.pick(all).into();
        }
        let (one, other) = (self.whole(depth - 1), self.whole(depth - 1));
        match self.0.random_range(0..12) {
            0 => format!("{} {one}", self.pick(&["-", "~", "!", "+"])),
            1 => format!("({}) {one}", self.pick(&TYPES)),
            2 => format!("static_cast<{}>({one})", self.pick(&TYPES)),
            3 => format!("({one} ? {other} : {})", self.whole(0)),
            4 => format!("(({one}) {} (({other}) & 31))", self.pick(&["<<", ">>"])),
            5 => format!("narrow({one})"),
            6 => format!("({} {} ({one}))", self.real(), self.pick(&["<", ">=", "=="])),
            7 => format!("(long long)({})", self.real()),
            // Without parentheses, so that precedence counts.
            8 => format!("{one} {} {other}", self.pick(&["==", "!=", "<", "<=", ">", ">=", "&&", "||", "&", "|", "^"])),
            9 => format!("{one} {} {other}", self.pick(&["+", "-", "*"])),
            _ => format!("({one} {} {other})", self.pick(&["+", "-", "*", "/", "%"])),
        }
    }

    fn real(&mut self) -> String {
        let left = self.pick(&["d", "f", "0.75", "3.3f"]);
        format!("{left} {} {}", self.pick(&["+", "-", "*", "/"]), self.pick(&["f", "1e3", "7", "0.3f", "(u | 1)"]))
    }

    fn statements(&mut self, depth: u32, in_loop: bool) -> String {
        (0..self.0.random_range(1..4)).map(|_| self.statement(depth, in_loop)).join(" ")
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        let (place, value) = (self.pick(&PLACES), self.whole(2));
        let mut body = |in_loop| self.statements(depth.saturating_sub(1), in_loop);
        let (first, second, round) =
            if depth > 0 { (body(in_loop), body(in_loop), body(true)) } else { Default::default() };
        match self.0.random_range(0..if depth > 0 { 12 } else { 8 }) {
            0 => format!("{place} = {value};"),
            1 => format!("{place} {}= {value};", self.pick(&["+", "-", "*", "/", "%", "&", "|", "^"])),
            2 if place != "b" => {
                format!("put({});", self.pick(&["@++", "--@", "@--", "@ <<= 3", "@ >>= 2"]).replace('@', place))
            }
            3 => format!("add({}, {value});", self.pick(&["i", "local", "list[uc & 3]"])),
            4 => format!("{} = {}; put(cell.grow(({value}) & 63));", self.pick(&["d", "f"]), self.real()),
            5 if in_loop => format!("if ({value}) {};", self.pick(&["break", "continue"])),
            8 => format!("if ({value}) {{ {first} }} else {{ {second} }}"),
            // Each loop prints, since one that does nothing is dropped along with its faults.
            9 => format!("for (int k = 0; k < 3; k++) {{ put(k); {round} }}"),
            10 => format!("{{ int k = 2; do {{ put(k); {round} }} while (k-- && ({value})); }}"),
            11 => format!(
                "switch (({value}) & 3) {{ case 2: {first} default: put(-1); break; case 0: case 1: {second} }}"
            ),
            _ => format!("put({value});"),
        }
    }
}

/// The compiled snippets stop at undefined behaviour, so it also shows that none goes unnoticed.
fn compare(seed: u64, count: usize) -> usize {
    let mut writer = Writer(Xoshiro256PlusPlus::seed_from_u64(seed));
    let last = PLACES.iter().map(|place| format!("put({place});")).join(" ");
    let snippets = (0..count).map(|_| format!("int local = -77; {} {last}", writer.statements(2, false))).collect_vec();
    let events = (0..count).map(|at| format!("in e{at}();")).join(" ");
    let transitions = snippets.iter().enumerate().map(|(at, snippet)| format!("on p.e{at} `{snippet}`;")).join("\n");
    let machine = art(&format!(
        "protocol P {{ {events} out n(`long long`); }};
         capsule C {{ behavior port p : P; [[rt::decl]] `{MEMBERS} void put(long long value) {{ p.n(value).send(); }}`
             statemachine {{ state S {{ {transitions} }}; initial -> S; }}; }};"
    ));
    assert_eq!(machine.opaque_transitions(), [0; 0], "{:?}", machine.opaque);
    let (mut methods, mut calls, mut expected) = (String::new(), String::new(), Vec::new());
    for (at, snippet) in snippets.iter().enumerate() {
        let step = drive(&machine, &[], &[&format!("p.e{at}")]).remove(1);
        if let Some(fault) = step.fault {
            assert!(matches!(fault.kind, FaultKind::Overflow | FaultKind::DivisionByZero), "{fault:?}: {snippet}");
            continue;
        }
        writeln!(methods, "void e{at}() {{ {snippet} }}").unwrap();
        writeln!(calls, "C().e{at}(); puts(\"\"); fflush(stdout);").unwrap();
        expected.push((snippet, step.outputs.iter().map(|output| shown(&output.payload)).join("")));
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("snippets.cpp"), folder.path().join("snippets"));
    let put = r#"void put(long long value) { printf("(%lld)", value); }"#;
    let text = format!(
        "#include <stdint.h>\n#include <stdio.h>\nstruct C {{ {MEMBERS} {put}\n{methods} }};\nint main() {{ {calls} }}"
    );
    std::fs::write(&source, text).unwrap();
    let flags = "-std=c++2a -w -fsigned-char -ffp-contract=off -fsanitize-undefined-trap-on-error \
        -fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,float-cast-overflow";
    let built = Command::new("c++").args(flags.split(' ')).arg(&source).arg("-o").arg(&program).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let printed = String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap();
    let mut lines = printed.lines();
    expected.iter().for_each(|(snippet, own)| assert_eq!(Some(&**own), lines.next(), "seed {seed}: {snippet}"));
    expected.len()
}

/// `FEWEST_SNIPPETS` asks for more of them.
#[test]
fn random_snippets_print_what_the_compiled_ones_print() {
    const BATCH: usize = 200;
    let batches = std::env::var("FEWEST_SNIPPETS").map_or(1, |count| count.parse::<usize>().unwrap() / BATCH);
    let compared: usize = (0..batches).map(|seed| compare(seed as u64, BATCH)).sum();
    println!("{compared} of {} snippets have no undefined behaviour, and agree", batches * BATCH);
    assert!(compared > batches * BATCH / 3);
}
