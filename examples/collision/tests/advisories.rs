//! `FEWEST_UPDATE=1 cargo test -p collision` writes tests/fewest/advisories.json, and `FEWEST_REPLAY=1` runs it.

use collision::{Advisory, any_encounter};
use fewest::{Choices, Explorer};

#[fewest::symbolic]
fn advise_safely(c: &mut Choices) {
    let encounter = any_encounter(c);
    match encounter.advise() {
        Advisory::Descend => assert!(encounter.height_above_ground > 1100 && encounter.intent != 2),
        Advisory::Climb => assert!(encounter.own.altitude < encounter.ceiling && encounter.intent != 1),
        _ => {}
    }
}

#[test]
fn no_advisory_leads_into_the_ground_or_follows_the_intruder() {
    fewest::explore("advisories", advise_safely).assert_complete().assert_mcdc();
}

#[test]
fn the_stored_suite_still_has_every_pair() {
    Explorer::new("stored advisories").replay("advisories").run(advise_safely).assert_mcdc();
}
