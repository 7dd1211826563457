//! What a plugin says of itself, in the same terms for every format.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A plugin standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Format {
    Vst3,
    Clap,
    Lv2,
    Vst2,
    Ladspa,
}

/// One of the plugins in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// What hosts know it by.
    pub id: String,
    /// What people know it by.
    pub name: String,
}

/// A plugin's parameters and buses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Its standard.
    pub format: Format,
    /// What hosts know it by.
    pub id: String,
    /// What people know it by.
    pub name: String,
    /// Its maker, or nothing.
    pub vendor: String,
    /// Its version, or nothing.
    pub release: String,
    /// The parameters that a user can set.
    pub parameters: Vec<Control>,
    /// The arrangements of buses that it accepts. The first is its own choice.
    pub layouts: Vec<Layout>,
    /// Whether it has an input for notes.
    pub takes_notes: bool,
    /// Whether it can save its state.
    pub has_state: bool,
    /// Whether its main input and output may share their memory.
    pub works_in_place: bool,
}

/// A parameter of a plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    /// What saved projects know it by. Builds are matched by this.
    pub id: String,
    /// The number that this build knows it by.
    pub key: u32,
    /// What people know it by.
    pub name: String,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// The value that it starts with.
    pub default: f64,
    /// Whether it takes whole numbers only.
    pub is_stepped: bool,
    /// The only values that it takes, in ascending order, if it lists them.
    pub points: Vec<f64>,
    /// Whether equal ratios count as equal distances.
    pub is_logarithmic: bool,
    /// Whether it may change while sound is processed.
    pub is_automatable: bool,
    /// Whether it turns the plugin off.
    pub is_bypass: bool,
    /// What the ends of a normalised range stand for, where the plugin tells.
    pub plain: Option<[f64; 2]>,
    /// How the plugin shows the least, the default and the greatest value, where it tells.
    pub shown: Option<[String; 3]>,
}

/// An arrangement of buses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The number that this build knows it by, if it has to be asked for.
    pub key: Option<u32>,
    /// The buses that sound goes into.
    pub inputs: Vec<Bus>,
    /// The buses that sound comes out of.
    pub outputs: Vec<Bus>,
}

/// Channels that belong together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bus {
    /// Its name.
    pub name: String,
    /// How many channels it has.
    pub channels: usize,
    /// Whether it is a main bus, as opposed to a side chain.
    pub is_main: bool,
    /// Whether anything is connected to it. If not, its channels are silent.
    pub is_connected: bool,
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_uppercase())
    }
}

impl Description {
    /// A plugin without parameters or buses.
    pub(crate) fn bare(format: Format, entry: &Entry) -> Description {
        Description {
            format,
            id: entry.id.clone(),
            name: entry.name.clone(),
            vendor: String::new(),
            release: String::new(),
            parameters: Vec::new(),
            layouts: Vec::new(),
            takes_notes: false,
            has_state: false,
            works_in_place: true,
        }
    }

    /// The parameter with this id.
    pub fn parameter(&self, id: &str) -> Option<&Control> {
        self.parameters.iter().find(|own| own.id == id)
    }

    /// The layout with this name.
    pub fn layout(&self, name: &str) -> Option<&Layout> {
        self.layouts.iter().find(|own| own.name() == name)
    }

    /// Mends what real plugins get wrong, and adds the layouts that leave a side chain open.
    pub(crate) fn tidied(mut self) -> Description {
        self.parameters = self.parameters.into_iter().unique_by(|own| own.id.clone()).map(Control::tidied).collect();
        let open = self.layouts.iter().cloned().update(|layout| {
            layout.inputs.iter_mut().for_each(|bus| bus.is_connected &= bus.is_main);
        });
        self.layouts = self.layouts.iter().cloned().chain(open).unique_by(Layout::name).collect();
        self
    }

    /// The number that the plugin takes for `value`.
    pub(crate) fn native(&self, control: &Control, value: f64) -> f64 {
        let value = value.clamp(control.min, control.max);
        if self.format == Format::Vst3 && control.is_stepped { value / control.max } else { value }
    }
}

impl Control {
    /// The value that it takes which is nearest to `value`.
    pub(crate) fn nearest(&self, value: f64) -> f64 {
        let point =
            self.points.iter().copied().min_by(|one, other| (one - value).abs().total_cmp(&(other - value).abs()));
        point.unwrap_or(if self.is_stepped { value.round() } else { value })
    }

    pub(crate) fn tidied(mut self) -> Control {
        let finite = |number: f64, or: f64| if number.is_finite() { short(number) } else { or };
        let min = finite(self.min, 0.0);
        let max = finite(self.max, min + 1.0);
        (self.min, self.max) = (min.min(max), min.max(max));
        self.is_stepped &= self.min.ceil() <= self.max.floor();
        self.default = finite(self.default, self.min);
        if self.is_stepped {
            (self.min, self.max, self.default) = (self.min.ceil(), self.max.floor(), self.default.round());
        }
        self.default = self.default.clamp(self.min, self.max);
        if !self.points.is_empty() {
            let points = self.points.iter().map(|&point| short(point)).chain([self.default]);
            let points = points.filter(|point| (self.min..=self.max).contains(point));
            self.points = points.sorted_by(f64::total_cmp).dedup().collect();
            self.is_stepped = self.points.iter().chain([&self.min, &self.max]).all(|point| point.fract() == 0.0);
        }
        self.is_logarithmic &= self.min > 0.0;
        self.plain = self.plain.filter(|ends| ends.iter().all(|end| end.is_finite())).map(|ends| ends.map(short));
        self.name = self.name.split(char::is_control).flat_map(str::split_whitespace).join(" ");
        self
    }
}

/// Most plugins hold 32-bit floats, so their 0.1 arrives as 0.10000000149011612.
fn short(number: f64) -> f64 {
    let narrow = number as f32;
    if f64::from(narrow) == number { narrow.to_string().parse().unwrap_or(number) + 0.0 } else { number }
}

impl Layout {
    /// One bus each way, and one more if there are channels for a side chain.
    pub(crate) fn plain(inputs: usize, side: usize, outputs: usize) -> Layout {
        let bus = |name: &str, channels, is_main| {
            (channels > 0).then(|| Bus { name: name.to_owned(), channels, is_main, is_connected: true })
        };
        Layout {
            key: None,
            inputs: bus("input", inputs, true).into_iter().chain(bus("side chain", side, false)).collect(),
            outputs: bus("output", outputs, true).into_iter().collect(),
        }
    }

    /// The connected channels of each bus, such as `2+1in-2out`.
    pub fn name(&self) -> String {
        let side = |buses: &[Bus]| {
            let counts = buses.iter().filter(|bus| bus.is_connected).map(|bus| bus.channels).join("+");
            if counts.is_empty() { "0".to_owned() } else { counts }
        };
        format!("{}in-{}out", side(&self.inputs), side(&self.outputs))
    }

    /// How many input channels carry a signal.
    pub fn connected_inputs(&self) -> usize {
        self.inputs.iter().filter(|bus| bus.is_connected).map(|bus| bus.channels).sum()
    }

    /// How many channels the main input and output have in common.
    pub(crate) fn paired_channels(&self) -> usize {
        let main = |buses: &[Bus]| buses.first().filter(|bus| bus.is_main).map_or(0, |bus| bus.channels);
        main(&self.inputs).min(main(&self.outputs))
    }

    /// How many output channels there are.
    pub fn output_channels(&self) -> usize {
        self.outputs.iter().map(|bus| bus.channels).sum()
    }
}
