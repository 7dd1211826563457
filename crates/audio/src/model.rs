//! A plugin's parameters and the host's settings as one parameter model.

use std::collections::BTreeMap;
use std::time::Duration;

use fewest_logic::{Level, Value};
use fewest_model::{Choice, Parameter, Range, Space, nearest};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::score::{Automation, GESTURES, PHRASES};
use crate::{Clip, Control, Description, Error, Layout, Signal};

/// The longest test.
pub const LONGEST: Duration = Duration::from_secs(60);

/// Changes with the form of a stored model, and with the signals, notes and automation that its names stand for.
pub(crate) const VERSION: u32 = 2;

pub(crate) const SIGNAL: &str = "host.signal";
pub(crate) const RATE: &str = "host.rate";
pub(crate) const BLOCK: &str = "host.block";
pub(crate) const LAYOUT: &str = "host.layout";
pub(crate) const NOTES: &str = "host.notes";
pub(crate) const CONTROLLERS: &str = "host.controllers";
pub(crate) const BUFFERS: &str = "host.buffers";
pub(crate) const AUTOMATION: &str = "host.automation";
pub(crate) const STATE: &str = "host.state";

/// Blocks of a different length each time.
pub(crate) const VARYING: &str = "varying";

/// The values reach the plugin through a state that another instance has saved.
pub(crate) const RESTORED: &str = "restored";

/// The instance has played before, and was deactivated.
pub(crate) const REUSED: &str = "reused";

/// The outputs overwrite the inputs.
pub(crate) const SHARED: &str = "shared";

/// A stepped parameter with more values than this lists a few, as a continuous one does.
const MOST_LISTED: f64 = 32.0;

/// All that gives a test's values their meaning. A baseline keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) version: u32,
    /// What the builds have in common, with the reference's defaults and a name of its own for each parameter.
    pub(crate) plugin: Description,
    /// How long a test is, if not one second or the length of its clip.
    pub(crate) length: Option<Duration>,
    /// The setting and the hash of each clip, by name.
    pub(crate) clips: BTreeMap<String, (String, String)>,
    /// The values of the parameters that the user has limited.
    lists: BTreeMap<String, Vec<String>>,
}

impl Model {
    /// The model of a plugin, or of what it has in common with an `old` build.
    pub fn new(new: &Description, old: Option<&Description>) -> Model {
        let mut plugin = old.unwrap_or(new).clone();
        plugin.parameters.retain_mut(|own| {
            let Some(now) = new.parameter(&own.id) else { return false };
            (own.min, own.max) = (own.min.max(now.min), own.max.min(now.max));
            own.default = own.default.max(own.min).min(own.max);
            own.points.retain(|&point| now.nearest(point) == point && (own.min..=own.max).contains(&point));
            own.default = own.nearest(own.default);
            own.name.clone_from(&now.name);
            own.min <= own.max
        });
        let counts = plugin.parameters.iter().counts_by(|own| own.name.to_lowercase());
        for own in &mut plugin.parameters {
            if own.name.is_empty() || own.name.starts_with("host.") || counts[&own.name.to_lowercase()] > 1 {
                own.name = format!("{} #{}", own.name, own.id).trim().to_owned();
            }
        }
        if plugin.layouts.iter().any(|layout| new.layout(&layout.name()).is_some()) {
            plugin.layouts.retain(|layout| new.layout(&layout.name()).is_some());
        }
        plugin.has_state &= new.has_state;
        plugin.works_in_place &= new.works_in_place;
        Model { version: VERSION, plugin, length: None, clips: BTreeMap::new(), lists: BTreeMap::new() }
    }

    /// The plugin's parameters, under the names that they have in the space.
    pub fn controls(&self) -> &[Control] {
        &self.plugin.parameters
    }

    /// Whether it has a clip of this name.
    pub fn plays(&self, clip: &str) -> bool {
        self.clips.contains_key(clip)
    }

    /// Whether tests with equal values get the same signal in both models.
    pub fn has_inputs_of(&self, other: &Model) -> bool {
        (self.length, &self.clips) == (other.length, &other.clips)
    }

    /// Sets how long each test is.
    pub fn set_length(&mut self, length: Duration) -> Result<(), Error> {
        if !(Duration::from_millis(10)..=LONGEST).contains(&length) {
            return Err(Error::Refused(format!("a test lasts from 10 ms to {} s", LONGEST.as_secs())));
        }
        self.length = Some(length);
        Ok(())
    }

    /// Takes sounds in place of the generated signals and the usual sample rates, and songs in place of all MIDI.
    pub fn set_clips(&mut self, clips: &[Clip]) -> Result<(), Error> {
        if let Some(name) = clips.iter().map(|clip| &clip.name).duplicates().next() {
            return Err(Error::Refused(format!(
                "two inputs are called {name}; tests know them by name, so rename one"
            )));
        }
        for clip in clips {
            let (setting, what) = if clip.sound().is_some() { (SIGNAL, "sound") } else { (NOTES, "MIDI") };
            if self.settings().all(|own| own.0 != setting) {
                return Err(Error::Refused(format!(
                    "the plugin has no input for {what}, so it cannot play {}",
                    clip.name
                )));
            }
            self.clips.insert(clip.name.clone(), (setting.to_owned(), clip.hash()));
        }
        let rates = clips.iter().filter_map(Clip::sound).map(|sound| sound.rate.to_string()).collect_vec();
        if !rates.is_empty() {
            self.limit(SIGNAL, self.clips_of(SIGNAL))?;
            self.limit(RATE, rates)?;
        }
        if !self.clips_of(NOTES).is_empty() {
            self.limit(NOTES, self.clips_of(NOTES))?;
            self.limit(CONTROLLERS, vec![GESTURES[0].0.to_owned()])?;
        }
        Ok(())
    }

    fn clips_of(&self, setting: &str) -> Vec<String> {
        self.clips.iter().filter(|clip| clip.1.0 == setting).map(|clip| clip.0.clone()).collect()
    }

    /// Gives the parameter or setting with this name or id just these values.
    pub fn limit(&mut self, name: &str, values: Vec<String>) -> Result<(), Error> {
        let names = self.controls().iter().map(|own| own.name.as_str()).chain(self.settings().map(|own| own.0));
        let names = names.collect_vec();
        let by_id = || self.plugin.parameter(name).map(|own| own.name.as_str());
        let Some(name) = names.iter().copied().find(|own| own.eq_ignore_ascii_case(name)).or_else(by_id) else {
            let cure =
                nearest(name, names).map_or("`fewest info` lists them".to_owned(), |near| format!("is it `{near}`?"));
            return Err(Error::Refused(format!("there is no parameter or setting `{name}`; {cure}")));
        };
        let checked = |text: String| {
            self.admit(name, &text).map_err(|allowed| Error::Refused(format!("`{name}` takes {allowed}, not `{text}`")))
        };
        let values: Vec<String> = values.into_iter().map(checked).try_collect()?;
        self.lists.insert(name.to_owned(), values.into_iter().unique().collect());
        Ok(())
    }

    /// The usual spelling of a value, or else what is allowed.
    fn admit(&self, name: &str, text: &str) -> Result<String, String> {
        let number = |least: f64, most: f64, is_whole: bool| {
            let fits = |own: &f64| (least..=most).contains(own) && (!is_whole || own.fract() == 0.0);
            let allowed = format!("a {}number from {least} to {most}", if is_whole { "whole " } else { "" });
            text.parse().ok().filter(fits).map(|own| (own + 0.0).to_string()).ok_or(allowed)
        };
        if let Some(control) = self.controls().iter().find(|own| own.name == name) {
            let is_point = |own: &String| own.parse().is_ok_and(|own: f64| control.nearest(own) == own);
            let number = number(control.min, control.max, control.is_stepped)?;
            return Some(number).filter(is_point).ok_or_else(|| format!("one of {}", control.points.iter().join(", ")));
        }
        let mut names = match name {
            RATE => return number(1000.0, 768_000.0, true),
            BLOCK if text == VARYING => return Ok(text.to_owned()),
            BLOCK => return number(1.0, 65536.0, true).map_err(|allowed| format!("{allowed} or `{VARYING}`")),
            SIGNAL => Signal::NAMES.map(|own| own.0.to_owned()).to_vec(),
            _ => self.settings().filter(|own| own.0 == name).flat_map(|own| own.1).map(|own| own.0).collect_vec(),
        };
        names.extend(self.clips_of(name));
        names.iter().find(|own| *own == text).cloned().ok_or_else(|| format!("one of {}", names.join(", ")))
    }

    /// The settings that apply, with their values and weights. The first value is the default.
    fn settings(&self) -> impl Iterator<Item = (&'static str, Vec<(String, u32)>)> + use<> {
        let plugin = &self.plugin;
        let listed = |names: &[&str], weights: &[u32]| {
            names.iter().map(|&name| name.to_owned()).zip(weights.iter().copied()).collect_vec()
        };
        let layouts = plugin.layouts.iter().map(Layout::name).zip([3].into_iter().chain(std::iter::repeat(1)));
        let has_input = plugin.layouts.iter().any(|layout| layout.connected_inputs() > 0);
        let can_move = plugin.parameters.iter().any(|own| own.is_automatable);
        let can_share = plugin.works_in_place && plugin.layouts.iter().any(|layout| layout.paired_channels() > 0);
        let states = if plugin.has_state { &["fresh", REUSED, RESTORED][..] } else { &["fresh", REUSED] };
        let settings = [
            (has_input, SIGNAL, listed(&Signal::NAMES.map(|own| own.0), &[9, 2, 2, 1, 1, 1])),
            (true, RATE, listed(&["44100", "48000", "96000", "192000"], &[3, 3, 1, 1])),
            (true, BLOCK, listed(&["512", "64", "4096", VARYING], &[1; 4])),
            (true, LAYOUT, layouts.collect()),
            (can_share, BUFFERS, listed(&["separate", SHARED], &[1, 1])),
            (plugin.takes_notes, NOTES, listed(&PHRASES.map(|own| own.0), &[3, 3, 1, 1])),
            (plugin.takes_notes, CONTROLLERS, listed(&GESTURES.map(|own| own.0), &[1; 3])),
            (can_move, AUTOMATION, listed(&Automation::NAMES.map(|own| own.0), &[2, 1, 1])),
            (true, STATE, listed(states, &[2, 1, 1])),
        ];
        settings.into_iter().filter(|own| own.0).map(|(_, name, values)| (name, values))
    }

    /// The plugin's parameters, and then the settings.
    pub fn space(&self) -> Space {
        let setting = |(name, values): (&str, Vec<(String, u32)>)| {
            let own = self.lists.get(name).map(|list| list.iter().map(|text| (text.clone(), 1)).collect());
            let choice = |(text, weight): (String, u32)| {
                let value = text.parse().map_or_else(|_| Value::Text(text.as_str().into()), Value::Int);
                Choice { weight, ..Choice::new(value, text) }
            };
            Parameter::new(name, own.unwrap_or(values).into_iter().map(choice).collect())
        };
        let controls = self.controls().iter().map(|own| parameter(own, self.lists.get(&own.name)));
        Space { parameters: controls.chain(self.settings().map(setting)).collect(), ..Space::default() }
    }
}

fn parameter(control: &Control, list: Option<&Vec<String>>) -> Parameter {
    let typed = |number: f64| if control.is_stepped { Value::Int(number as i64) } else { Value::Real(number + 0.0) };
    let is_dense = control.min < control.max && (!control.is_stepped || control.max - control.min >= MOST_LISTED);
    let is_logarithmic = control.is_logarithmic && is_dense;
    let range = Range { least: typed(control.min), most: typed(control.max), is_logarithmic, is_dense };
    let numbers = match list {
        Some(list) => list.iter().filter_map(|text| text.parse().ok()).collect_vec(),
        None if !control.points.is_empty() => control.points.clone(),
        None => {
            let quarters = (0..=4).filter_map(|quarter| range.round_number_at(f64::from(quarter) / 4.0).real());
            let all = (0..=(control.max - control.min) as u32).map(|step| control.min + f64::from(step));
            let numbers = if is_dense { quarters.collect_vec() } else { all.collect() };
            numbers.into_iter().chain([control.default]).sorted_by(f64::total_cmp).dedup().collect()
        }
    };
    let default = numbers.iter().position(|&own| own == control.default).unwrap_or(0);
    let mut choices = numbers.into_iter().map(typed).map(Choice::of_number).collect_vec();
    if control.is_bypass && !is_dense {
        // A test that bypasses the plugin shows little.
        choices[default].weight = 15;
    }
    Parameter {
        default: default as Level,
        range: (list.is_none() && control.points.is_empty()).then_some(range),
        ..Parameter::new(&control.name, choices)
    }
}
