//! Decides what to tell a pilot about one intruder. Heights are in feet, and vertical rates in feet a minute.

/// How an aircraft moves.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub altitude: i32,
    pub rate: i32,
}

/// All that is known of an encounter.
#[derive(Clone, Copy, Debug)]
pub struct Encounter {
    pub own: Track,
    pub intruder: Track,
    /// Metres apart, and metres a second by which that shrinks.
    pub range: i32,
    pub closure: i32,
    pub height_above_ground: i32,
    pub ceiling: i32,
    /// Seconds since the intruder's last reply, and how many of the last eight were sound.
    pub track_age: u8,
    pub replies: u8,
    /// What the intruder has announced: 0 nothing, 1 a climb, 2 a descent.
    pub intent: u8,
    /// 0 standby, 1 traffic only, 2 full.
    pub mode: u8,
}

/// What the pilot is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advisory {
    Clear,
    Traffic,
    Climb,
    Descend,
    LevelOff,
}

/// By layer: the seconds of warning, the metres and the feet that count as a near miss.
const WARNING: [i32; 3] = [15, 25, 35];
const NEAR_RANGE: [i32; 3] = [370, 1000, 2000];
const NEAR_HEIGHT: [i32; 3] = [300, 400, 600];

/// The rate that an advisory asks for.
const ESCAPE_RATE: i32 = 1500;

#[cfg_attr(feature = "mcdc", fewest::mcdc)]
impl Track {
    fn after(&self, seconds: i32) -> i32 {
        self.altitude + self.rate * seconds / 60
    }
}

#[cfg_attr(feature = "mcdc", fewest::mcdc)]
impl Encounter {
    fn layer(&self) -> usize {
        match self.own.altitude {
            ..5000 => 0,
            5000..20_000 => 1,
            _ => 2,
        }
    }

    fn is_tracked(&self) -> bool {
        self.track_age <= 1 || self.track_age <= 6 && self.replies >= 5
    }

    fn is_closing_within(&self, seconds: i32, layer: usize) -> bool {
        self.range < NEAR_RANGE[layer] || self.closure > 0 && self.range < self.closure * seconds
    }

    fn is_level_with(&self, seconds: i32, feet: i32) -> bool {
        let now = self.intruder.altitude - self.own.altitude;
        let then = self.intruder.after(seconds) - self.own.after(seconds);
        now.abs() < feet || then.abs() < feet || now > 0 && then < 0 || now < 0 && then > 0
    }

    fn resolve(&self, layer: usize) -> Advisory {
        let threat = self.intruder.after(WARNING[layer]);
        let above = Track { altitude: self.own.altitude, rate: ESCAPE_RATE }.after(WARNING[layer]) - threat;
        let below = threat - Track { altitude: self.own.altitude, rate: -ESCAPE_RATE }.after(WARNING[layer]);
        let can_climb = self.own.altitude + 1000 < self.ceiling && self.intent != 1;
        let can_descend = self.height_above_ground > 1100 && self.intent != 2;
        if can_climb && (above >= below || !can_descend && above >= NEAR_HEIGHT[layer]) {
            Advisory::Climb
        } else if can_descend && (below > above || below >= NEAR_HEIGHT[layer]) {
            Advisory::Descend
        } else {
            Advisory::LevelOff
        }
    }

    /// The advisory for this second.
    pub fn advise(&self) -> Advisory {
        if self.mode == 0 || !self.is_tracked() {
            return Advisory::Clear;
        }
        let layer = self.layer();
        let may_resolve = self.mode == 2 && self.height_above_ground > 1000;
        if may_resolve
            && self.is_closing_within(WARNING[layer], layer)
            && self.is_level_with(WARNING[layer], NEAR_HEIGHT[layer])
        {
            self.resolve(layer)
        } else if self.is_closing_within(WARNING[layer] + 15, layer) && self.is_level_with(0, 850) {
            Advisory::Traffic
        } else {
            Advisory::Clear
        }
    }
}

/// Any encounter that the sensors can report: 12 integers, with more than 10^35 combinations.
#[cfg(feature = "mcdc")]
#[fewest::symbolic]
pub fn any_encounter(c: &mut fewest::Choices) -> Encounter {
    Encounter {
        own: Track { altitude: c.symbolic_int("altitude", 0..=60_000), rate: c.symbolic_int("rate", -10_000..=10_000) },
        intruder: Track {
            altitude: c.symbolic_int("intruder_altitude", 0..=60_000),
            rate: c.symbolic_int("intruder_rate", -10_000..=10_000),
        },
        range: c.symbolic_int("range", 0..=60_000),
        closure: c.symbolic_int("closure", -600..=600),
        height_above_ground: c.symbolic_int("height_above_ground", 0..=2500),
        ceiling: c.symbolic_int("ceiling", 10_000..=51_000),
        track_age: c.symbolic_int("track_age", ..),
        replies: c.symbolic_int("replies", 0..=8),
        intent: c.symbolic_int("intent", 0..=2),
        mode: c.symbolic_int("mode", 0..=2),
    }
}
