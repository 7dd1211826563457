//! The oracle for plugins.

use std::io;

use fewest_run::{Baseline, Compare, End, Execution, Identity, Judgement, Oracle, Outcome, Target, Test, Values};

use crate::comparison::{Kind, ROUNDING, SAVED_STATE, SOUND, SPREAD, explain, sound};
use crate::diagnosis::first_broken;
use crate::process::{Start, last_line};
use crate::sound::is_finite;
use crate::{Distance, Renderer, Sound, Tolerance};

/// How many more runs a build gets to come within the spread of a reference that does not repeat itself.
const SECOND_CHANCES: usize = 4;

/// A test passes if it sounds as it does in the baseline or, where that does not hold it, with the old build.
///
/// A test that neither can speak for passes if it gives finite samples.
pub struct Listener<'a> {
    /// The build under test, which is run again where a difference might be chance.
    pub new: &'a Renderer<'a>,
    /// The old build.
    pub old: Option<&'a Renderer<'a>>,
    /// Recorded results.
    pub baseline: Option<&'a Baseline>,
    /// What counts as a difference.
    pub tolerance: Tolerance,
}

/// Two executions, and how they differ.
struct Hearing {
    old: Execution,
    new: Execution,
    found: Option<(Kind, Distance)>,
    /// Whether the new build ran with the old one's state.
    is_crossed: bool,
}

impl Listener<'_> {
    /// The old and the new sound of a test, as far as there are any.
    pub fn sounds(&self, test: &impl Test) -> io::Result<[Option<Sound>; 2]> {
        let execution = self.new.render(&test.values(), None, Start::Quick)?;
        let heard = |own: &Execution| sound(own).map(|sound| sound.filter(|sound| !sound.channels.is_empty()));
        match self.hear(test, &execution)? {
            Some(Hearing { old, new, .. }) => Ok([heard(&old)?, heard(&new)?]),
            None => Ok([None, heard(&execution)?]),
        }
    }

    fn hear(&self, test: &impl Test, execution: &Execution) -> io::Result<Option<Hearing>> {
        let recorded = self.baseline.and_then(|baseline| Some((&baseline.results, baseline.id_of(test)?)));
        let values = test.values();
        let (old, live) = match (recorded, self.old) {
            (Some((results, id)), _) => (results.run(id, 0)?.execution, None),
            (None, Some(old)) => (old.render(&values, None, Start::Quick)?, Some(old)),
            (None, None) => return Ok(None),
        };
        let hearing = self.weigh((&values, None), (old, live), execution.clone())?;
        let [theirs, ours] = [&hearing.old, &hearing.new].map(|own| own.outputs.get(SAVED_STATE));
        // Equal states have been tried already.
        let other = theirs.filter(|theirs| Some(theirs.hash()) != ours.map(|ours| ours.hash()));
        let Some(state) = other.filter(|_| hearing.found.is_none()) else { return Ok(Some(hearing)) };
        let state = state.bytes()?.into_owned();
        let new = self.new.render(&values, Some(&state), Start::Quick)?;
        Ok(Some(Hearing { is_crossed: true, ..self.weigh((&values, Some(&state)), (hearing.old, live), new)? }))
    }

    /// Compares, and where sounds differ makes sure that the builds do not differ from themselves as much.
    fn weigh(
        &self,
        (values, state): (&Values, Option<&[u8]>),
        (mut old, live): (Execution, Option<&Renderer>),
        mut new: Execution,
    ) -> io::Result<Hearing> {
        let wavers = |execution: &Execution| execution.outputs.contains_key(SPREAD);
        let is_open = |found: Option<(Kind, _)>| {
            found.is_some_and(|own| own.0.is_audible() || matches!(own.0, Kind::Midi | Kind::Repeatability))
        };
        let mut found = self.tolerance.kind(&old, &new)?;
        if found.is_none() && !wavers(&old) && !live.is_some_and(Renderer::has_wavered) {
            self.new.spot_check(values, state, &mut new)?;
            if wavers(&new) {
                found = self.tolerance.kind(&old, &new)?;
            }
        }
        if is_open(found) {
            live.map(|live| live.survey(values, None, &mut old, false)).transpose()?;
            if !wavers(&old) {
                self.new.survey(values, state, &mut new, false)?;
            }
            if let Some(live) = live.filter(|_| wavers(&new) && !wavers(&old)) {
                live.probe_clock_once(values)?;
                live.survey(values, None, &mut old, true)?;
            }
            if wavers(&old) || wavers(&new) {
                found = self.tolerance.kind(&old, &new)?;
            }
        }
        for _ in (0..SECOND_CHANCES).filter(|_| wavers(&old)) {
            if is_open(found) {
                new = self.new.render(values, state, Start::Fresh)?;
                found = self.tolerance.kind(&old, &new)?;
            }
        }
        Ok(Hearing { old, new, found, is_crossed: false })
    }
}

fn judge_alone(execution: &Execution) -> io::Result<Judgement> {
    let failure = |how: &str, excerpt| Judgement { excerpt, ..Judgement::of(Outcome::Fail(how.to_owned())) };
    if execution.outputs.get(SOUND).map(is_finite).transpose()? == Some(true) {
        return Ok(Judgement::of(Outcome::Pass));
    }
    let Some(sound) = sound(execution)? else { return Ok(failure("a refusal", last_line(execution)?)) };
    let broken = sound.channels.iter().zip(1..).find_map(|(own, channel)| Some((channel, first_broken(own)?)));
    Ok(broken.map_or(Judgement::of(Outcome::Pass), |(channel, frame)| {
        failure("NaN or infinity", format!("channel {channel}: from {:.4} s on", frame as f64 / f64::from(sound.rate)))
    }))
}

impl<T: Test> Oracle<T> for Listener<'_> {
    fn identity(&self) -> Identity {
        let old = self.old.map(Target::<T>::identity);
        let baseline = self.baseline.map(|baseline| baseline.results.fingerprint());
        let identity =
            Identity::default().with("reference", format!("{old:?}")).with("baseline", format!("{baseline:?}"));
        identity.with("comparison", self.tolerance.description())
    }

    fn judge(&self, test: &T, execution: &Execution) -> io::Result<Judgement> {
        if execution.mishap().is_some() {
            return Judgement::by_end(execution);
        }
        let Some(Hearing { old, new, found, is_crossed }) = self.hear(test, execution)? else {
            return judge_alone(execution);
        };
        if let End::CouldNotStart(why) = &old.end {
            return Ok(Judgement::of(Outcome::CouldNotStart(format!("the reference: {why}"))));
        }
        let Some(found) = found else { return Ok(Judgement { reference: Some(old), ..Judgement::of(Outcome::Pass) }) };
        let difference = explain(found, &old, &new)?;
        let what = difference.what
            + if is_crossed && found.0 != Kind::Rounding { " with the state that the old build saved" } else { "" };
        Ok(Judgement { outcome: Outcome::Differ(what), excerpt: difference.excerpt, reference: Some(old) })
    }

    fn slight_failure(&self) -> Option<Outcome> {
        Some(Outcome::Differ(ROUNDING.to_owned()))
    }

    fn knows_every_test(&self) -> bool {
        self.old.is_some() || self.baseline.is_none()
    }
}
