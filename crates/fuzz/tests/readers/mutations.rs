//! A quick, seeded stand-in for libFuzzer. `FEWEST_MUTATIONS=N` makes it longer.

use std::panic::catch_unwind;

use fewest_fuzz::READERS;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const MUTATIONS: usize = 200;

/// What readers stumble over: the ends of number types, characters of several bytes, and marks that come in pairs.
const AWKWARD: &str = "0|-1|65535|2147483648|4294967295|9223372036854775807|-9223372036854775808|18446744073709551615|\
    1e308|1e-320|1e999|NaN|null|é|İ|\u{feff}|\u{1f3b5}|\u{a0}|\r|\n|\t|\0|\"|'|`|\\|(|)|[|]|{|}|<|>|/*|..|,|;|#|&#0;";

/// A word, a number, or a few bytes of any kind.
fn some_span(text: &[u8], random: &mut impl RngExt) -> std::ops::Range<usize> {
    let at = random.random_range(0..=text.len());
    if random.random_ratio(1, 3) {
        return at..text.len().min(at + random.random_range(0..20));
    }
    let before = text[..at].iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    at - before..at + text[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()
}

fn mutate(text: &mut Vec<u8>, other: &[u8], random: &mut impl RngExt) {
    let awkward: Vec<_> = AWKWARD.split('|').collect();
    let span = some_span(text, random);
    let new = match random.random_range(0..10) {
        0 => Vec::new(),
        1 => vec![random.random()],
        2 => text[span.clone()].repeat(2),
        3..6 => other[some_span(other, random)].to_vec(),
        6 if random.random_ratio(1, 3) => return text.truncate(span.start),
        _ => awkward.choose(random).unwrap().as_bytes().to_vec(),
    };
    text.splice(span, new);
}

#[test]
fn every_seed_is_accepted() {
    for reader in READERS {
        for (number, seed) in reader.seeds().iter().enumerate() {
            reader.read(seed).unwrap_or_else(|refusal| panic!("seed {number} of {}: {refusal}", reader.name));
        }
    }
}

#[test]
fn mutated_seeds_are_read_or_refused() {
    let count = std::env::var("FEWEST_MUTATIONS").map_or(MUTATIONS, |count| count.parse().unwrap());
    let mut panics = Vec::new();
    for reader in READERS {
        let (seeds, mut random, mut accepted) = (reader.seeds(), Xoshiro256PlusPlus::seed_from_u64(0), 0);
        for seed in seeds.iter().cycle().take(count) {
            let mut input = seed.clone();
            for _ in 0..random.random_range(1..=3) {
                mutate(&mut input, seeds.choose(&mut random).unwrap(), &mut random);
            }
            match catch_unwind(|| reader.read(&input)) {
                Ok(outcome) => accepted += usize::from(outcome.is_ok()),
                Err(_) => panics.push(format!("{}: {:?}", reader.name, String::from_utf8_lossy(&input))),
            }
        }
        assert!(accepted > 0, "no mutation got past the reader {}", reader.name);
    }
    assert!(panics.is_empty(), "{}", panics.join("\n"));
}
