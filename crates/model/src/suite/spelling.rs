//! Which value a spelling stands for, where several values share one.

use std::collections::HashMap;

use fewest_logic::Level;

use super::Pick;
use crate::Parameter;

/// What each spelling means. A value's first name counts before any alias, and an earlier value before a later one.
pub(super) fn meanings(parameter: &Parameter) -> HashMap<&str, Pick> {
    let mut meanings = HashMap::new();
    for aliases in [0..=0, 1..=u16::MAX] {
        for (choice, level) in parameter.choices.iter().zip(0..) {
            for (spelling, alias) in choice.spellings.iter().skip(usize::from(*aliases.start())).zip(aliases.clone()) {
                meanings.entry(spelling.as_str()).or_insert(Pick { level, alias });
            }
        }
    }
    meanings
}

/// For each value, the spellings that mean it and no other, in order.
fn own_aliases(parameter: &Parameter) -> Vec<Vec<u16>> {
    let mut own = vec![Vec::new(); parameter.choices.len()];
    for pick in meanings(parameter).values() {
        own[usize::from(pick.level)].push(pick.alias);
    }
    own.iter_mut().for_each(|aliases| aliases.sort_unstable());
    own
}

/// Lets the aliases of one parameter's values take turns.
pub(super) struct Rotation {
    aliases: Vec<Vec<u16>>,
    uses: Vec<usize>,
}

impl Rotation {
    pub(super) fn new(parameter: &Parameter) -> Rotation {
        Rotation { aliases: own_aliases(parameter), uses: vec![0; parameter.choices.len()] }
    }

    /// The next spelling of `level`, or `before` if that is one.
    pub(super) fn pick(&mut self, level: Level, before: Option<Pick>) -> Pick {
        let (aliases, uses) = (&self.aliases[usize::from(level)], &mut self.uses[usize::from(level)]);
        let alias = uses.checked_rem(aliases.len()).map_or(0, |turn| aliases[turn]);
        *uses += 1;
        before.filter(|pick| pick.level == level).unwrap_or(Pick { level, alias })
    }
}
