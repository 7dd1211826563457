//! Numbers, lists and values as messages give them.

use fewest::logic::Level;
use fewest::model::{Pick, Space};
pub use fewest::report::wording::{counted, number, printable, seconds};
use itertools::Itertools;

/// A number that may be too large for all its digits to help.
pub fn roughly(count: f64) -> String {
    if count < 1e15 { number(count as u64) } else { format!("{count:.1e}") }
}

/// The first few of `names`.
pub fn some_of(names: &[&str]) -> String {
    const LISTED: usize = 8;
    let rest = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    printable(&names.iter().take(LISTED).join(", ")) + &rest
}

/// "OS=Linux, Browser=Firefox".
pub fn settings(space: &Space, combination: &[(usize, Level)]) -> String {
    let setting = |&(at, level): &(usize, Level)| {
        let parameter = &space.parameters[at];
        format!("{}={}", parameter.name, Pick { level, alias: 0 }.spelling(parameter))
    };
    printable(&combination.iter().map(setting).join(", "))
}

/// The same as a JSON object of typed values.
pub fn json_settings(space: &Space, combination: &[(usize, Level)]) -> serde_json::Value {
    let setting = |&(at, level): &(usize, Level)| {
        let parameter = &space.parameters[at];
        (parameter.name.clone(), parameter.choices[usize::from(level)].json())
    };
    combination.iter().map(setting).collect()
}

/// What the combinations are called that `space` owes at `strength`.
pub fn combination_in(space: &Space, strength: usize) -> String {
    match space.blocks(strength).iter().map(|block| block.strength).all_equal_value() {
        Ok(1) => "value".to_owned(),
        Ok(2) => "pair".to_owned(),
        Ok(3) => "triple".to_owned(),
        Ok(size) => format!("{size}-way combination"),
        Err(_) => "combination".to_owned(),
    }
}

/// "30 tests cover all 412 pairs", or the share that they do cover. That is rounded down, so 100% means all.
pub fn coverage(tests: usize, covered: u64, required: u64, noun: &str) -> String {
    let subject = format!("{} {}", counted(tests as u64, "test"), if tests == 1 { "covers" } else { "cover" });
    if covered == required {
        return format!("{subject} {} {}", if required == 1 { "the" } else { "all" }, counted(required, noun));
    }
    let per_mille = u128::from(covered) * 1000 / u128::from(required);
    format!("{subject} {} of {} ({}.{}%)", number(covered), counted(required, noun), per_mille / 10, per_mille % 10)
}

/// What follows [`coverage`] for a locating suite.
pub fn and_tell_apart(tests: usize) -> &'static str {
    if tests == 1 { " and tells them apart" } else { " and tell them apart" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_up_to_everything() {
        assert_eq!(coverage(29, 66_926, 66_927, "pair"), "29 tests cover 66,926 of 66,927 pairs (99.9%)");
        assert_eq!(coverage(30, 66_927, 66_927, "pair"), "30 tests cover all 66,927 pairs");
        assert_eq!(coverage(1, 1, 3, "value"), "1 test covers 1 of 3 values (33.3%)");
    }
}
