//! Dates, times and durations, as XML Schema writes them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use bigdecimal::ToPrimitive;
use jiff::civil::Date;
use jiff::{SignedDuration, Span};
use regex_lite::Regex;

use super::{Kind, Number, Value, number};

/// Nanoseconds.
const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

const EPOCH: Date = Date::constant(1970, 1, 1);

/// The days from the epoch to the years 1 to 9999.
const DAYS: std::ops::RangeInclusive<i128> = -719_162..=2_932_896;

static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let (date, time) = (r"(\d{4})-(\d\d)-(\d\d)", r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d{1,9})?))?([zZ]|[+-]\d\d:\d\d)?");
    Regex::new(&format!("^(?:{date}(?:[T ]|$))?(?:{time})?$")).expect("the pattern is valid")
});

static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d{0,9})?)S)?)?$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A date, a time of day, both, or a duration. Values with different offsets are equal if they are the same instant.
#[derive(Clone, Copy, Debug)]
pub struct Temporal {
    kind: Kind,
    /// Months for a duration of months, and else nanoseconds: since 1970 or midnight, and in UTC if there is an offset.
    ticks: i128,
    /// Seconds ahead of UTC.
    offset: Option<i32>,
}

impl Temporal {
    /// Reads `2024-02-29`, `09:30:00+01:00`, `2024-02-29T09:30:00Z`, `P1Y2M` or `P3DT4H`.
    pub fn parse(text: &str) -> Option<Temporal> {
        if text.starts_with(['P', '-']) {
            return Temporal::parse_duration(text);
        }
        let parts = text.starts_with(|c: char| c.is_ascii_digit()).then(|| MOMENT.captures(text))??;
        let part = |at: usize| parts.get(at)?.as_str().parse::<i64>().ok();
        let date = part(1).map(|year| Temporal::date(year, part(2)?, part(3)?));
        let time = part(4).map(|hour| {
            let offset = parts.get(7).map(|zone| match zone.as_str().split_once(':') {
                None => 0,
                Some((hours, minutes)) => {
                    let [whole, minutes] = [&hours[1..], minutes].map(|digits| digits.parse().unwrap_or(0));
                    (whole * 3600 + minutes * 60) * if hours.starts_with('-') { -1 } else { 1 }
                }
            });
            Temporal::time(hour, part(5)?, &number::parse(parts.get(6).map_or("0", |own| own.as_str()))?, offset)
        });
        match (date, time) {
            (Some(date), Some(time)) => date?.with_time(time?),
            (date, time) => date.or(time)?,
        }
    }

    fn parse_duration(text: &str) -> Option<Temporal> {
        let parts = DURATION.captures(text)?;
        let sum = |worths: &[(usize, i64)]| {
            let terms = worths.iter().filter_map(|&(at, worth)| Some(number::parse(parts.get(at)?.as_str())? * worth));
            terms.reduce(|sum, term| sum + term).map(|sum| if parts[1].is_empty() { sum } else { -sum })
        };
        match (sum(&[(2, 12), (3, 1)]), sum(&[(4, 86_400), (5, 3600), (6, 60), (7, 1)])) {
            (Some(months), None) => Temporal::example(Kind::Months).at(&months),
            (None, Some(seconds)) => Temporal::example(Kind::Seconds).at(&seconds),
            _ => None,
        }
    }

    pub(crate) fn date(year: i64, month: i64, day: i64) -> Option<Temporal> {
        Temporal::of_civil(Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?)
    }

    fn of_civil(date: Date) -> Option<Temporal> {
        Temporal::example(Kind::Date).with_ticks(date.duration_since(EPOCH).as_nanos())
    }

    pub(crate) fn time(hour: i64, minute: i64, second: &Number, offset: Option<i32>) -> Option<Temporal> {
        let nanos = (second * number::ten_to(9)).to_i128().filter(|nanos| (0..60 * SECOND).contains(nanos))?;
        let is_valid = (0..24).contains(&hour) && (0..60).contains(&minute) && offset.unwrap_or(0).abs() < 86_400;
        let seconds = is_valid.then(|| hour * 3600 + minute * 60 - i64::from(offset.unwrap_or(0)))?;
        Some(Temporal { kind: Kind::Time, ticks: i128::from(seconds) * SECOND + nanos, offset })
    }

    pub(crate) fn example(kind: Kind) -> Temporal {
        let ticks = match kind {
            Kind::Date | Kind::DateTime => 18_262 * DAY,
            Kind::Time => DAY / 2,
            Kind::Months => 1,
            _ => DAY,
        };
        // ZEN reads no date and time without an offset.
        Temporal { kind, ticks, offset: (kind == Kind::DateTime).then_some(0) }
    }

    /// The type.
    pub fn kind(self) -> Kind {
        self.kind
    }

    fn local(self) -> i128 {
        self.ticks + i128::from(self.offset.unwrap_or(0)) * SECOND
    }

    fn with_ticks(self, ticks: i128) -> Option<Temporal> {
        let moved = Temporal { ticks: Some(ticks).filter(|ticks| ticks.unsigned_abs() < 1 << 100)?, ..self };
        let is_valid = match self.kind {
            Kind::Date => ticks % DAY == 0 && DAYS.contains(&(ticks / DAY)),
            Kind::DateTime => DAYS.contains(&moved.local().div_euclid(DAY)),
            Kind::Time => (0..DAY).contains(&moved.local()),
            _ => true,
        };
        is_valid.then_some(moved)
    }

    /// The calendar's day, of a date with or without a time.
    pub(crate) fn civil(self) -> Option<Date> {
        let days = matches!(self.kind, Kind::Date | Kind::DateTime).then(|| self.local().div_euclid(DAY))?;
        EPOCH.checked_add(SignedDuration::from_hours(days as i64 * 24)).ok()
    }

    /// The part of this kind, or a date at midnight.
    pub(crate) fn converted(self, kind: Kind) -> Option<Temporal> {
        match (self.kind, kind) {
            (own, _) if own == kind => Some(self),
            (Kind::DateTime, Kind::Date) => Temporal::of_civil(self.civil()?),
            (Kind::Date, Kind::DateTime) => Some(Temporal { kind, ..self }),
            (Kind::Date | Kind::DateTime, Kind::Time) => {
                Some(Temporal { kind, ticks: self.ticks - self.local().div_euclid(DAY) * DAY, ..self })
            }
            _ => None,
        }
    }

    pub(crate) fn with_time(self, time: Temporal) -> Option<Temporal> {
        let ticks = self.converted(Kind::Date)?.ticks + time.converted(Kind::Time)?.ticks;
        Temporal { kind: Kind::DateTime, ..time }.with_ticks(ticks)
    }

    pub(crate) fn position(self) -> Number {
        match self.kind {
            Kind::Date => (self.ticks / DAY).into(),
            Kind::Months => self.ticks.into(),
            _ if self.ticks % SECOND == 0 => (self.ticks / SECOND).into(),
            _ => Number::new(self.ticks.into(), 9),
        }
    }

    pub(crate) fn at(self, position: &Number) -> Option<Temporal> {
        let ticks = match self.kind {
            Kind::Date => position * Number::from(DAY),
            Kind::Months => position.clone(),
            _ => position * number::ten_to(9),
        };
        self.with_ticks(ticks.to_i128().filter(|_| ticks.is_integer())?)
    }

    fn is_duration(self) -> bool {
        matches!(self.kind, Kind::Seconds | Kind::Months)
    }

    pub(crate) fn add(self, other: Temporal) -> Option<Temporal> {
        let ticks = self.ticks + other.ticks;
        match (self.kind, other.kind) {
            (Kind::Seconds, Kind::Seconds) | (Kind::Months, Kind::Months) | (Kind::DateTime, Kind::Seconds) => {
                self.with_ticks(ticks)
            }
            (Kind::Date, Kind::Seconds) => self.with_ticks(ticks.div_euclid(DAY) * DAY),
            (Kind::Time, Kind::Seconds) => self.with_ticks(ticks - (self.local() + other.ticks).div_euclid(DAY) * DAY),
            (Kind::Date | Kind::DateTime, Kind::Months) => {
                let (from, months) = (self.civil()?, Span::new().try_months(i64::try_from(other.ticks).ok()?).ok()?);
                self.with_ticks(self.ticks + from.checked_add(months).ok()?.duration_since(from).as_nanos())
            }
            _ => (self.is_duration() && !other.is_duration()).then(|| other.add(self))?,
        }
    }

    pub(crate) fn subtract(self, other: Temporal) -> Option<Temporal> {
        if other.is_duration() {
            return self.add(Temporal { ticks: -other.ticks, ..other });
        }
        let are_alike = !self.is_duration() && (self.kind == Kind::Time) == (other.kind == Kind::Time);
        Temporal::example(Kind::Seconds).with_ticks(are_alike.then_some(self.ticks - other.ticks)?)
    }

    pub(crate) fn scaled(self, factor: &Number) -> Option<Temporal> {
        let ticks = number::rounded(Number::from(self.ticks) * factor)?.round(3);
        self.with_ticks(ticks.to_i128().filter(|_| self.is_duration())?)
    }

    /// The whole months from this date to another.
    pub(crate) fn months_until(self, other: Temporal) -> Option<Temporal> {
        let (from, to) = (self.civil()?, other.civil()?);
        let months = (i128::from(to.year()) - i128::from(from.year())) * 12 + i128::from(to.month() - from.month());
        let is_short = months.signum() * i128::from(to.day() - from.day()) < 0;
        Temporal::example(Kind::Months).with_ticks(months - if is_short { months.signum() } else { 0 })
    }

    /// A property such as `year` or `hours`.
    pub(crate) fn property(self, name: &str) -> Option<Value> {
        let of_day = self.local().rem_euclid(DAY) / SECOND;
        let number = match (self.kind, name) {
            (Kind::Months, "years") => self.ticks / 12,
            (Kind::Months, "months") => self.ticks % 12,
            (Kind::Seconds, "days") => self.ticks / DAY,
            (Kind::Seconds, "hours") => self.ticks / SECOND / 3600 % 24,
            (Kind::Seconds, "minutes") => self.ticks / SECOND / 60 % 60,
            (Kind::Seconds, "seconds") => self.ticks / SECOND % 60,
            (Kind::Seconds | Kind::Months, _) => return None,
            (_, "year") => self.civil()?.year().into(),
            (_, "month") => self.civil()?.month().into(),
            (_, "day") => self.civil()?.day().into(),
            (_, "weekday") => self.civil()?.weekday().to_monday_one_offset().into(),
            (_, "hour") => of_day / 3600,
            (_, "minute") => of_day / 60 % 60,
            (_, "second") => of_day % 60,
            _ => return None,
        };
        Some(Value::Number(number.into()))
    }
}

fn seconds(nanos: i128) -> String {
    number::spelling(&Number::new(nanos.into(), 9))
}

impl fmt::Display for Temporal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, size) = (if self.ticks < 0 { "-" } else { "" }, self.ticks.abs());
        let part = |count: i128, unit: &str| if count == 0 { String::new() } else { format!("{count}{unit}") };
        match self.kind {
            Kind::Months if size == 0 => return out.write_str("P0M"),
            Kind::Months => return write!(out, "{sign}P{}{}", part(size / 12, "Y"), part(size % 12, "M")),
            Kind::Seconds => {
                let (minutes, rest) = (size % DAY / SECOND / 60, size % (60 * SECOND));
                let rest = if rest == 0 && size > 0 { String::new() } else { seconds(rest) + "S" };
                let time = part(minutes / 60, "H") + &part(minutes % 60, "M") + &rest;
                return write!(out, "{sign}P{}{}{time}", part(size / DAY, "D"), if time.is_empty() { "" } else { "T" });
            }
            _ => {}
        }
        if let Some(date) = self.civil() {
            write!(out, "{date}{}", if self.kind == Kind::Date { "" } else { "T" })?;
        }
        if self.kind != Kind::Date {
            let (minutes, rest) = (self.local().rem_euclid(DAY) / SECOND / 60, self.local().rem_euclid(60 * SECOND));
            let padding = if rest < 10 * SECOND { "0" } else { "" };
            write!(out, "{:02}:{:02}:{padding}{}", minutes / 60, minutes % 60, seconds(rest))?;
        }
        match self.offset.map(|offset| (if offset < 0 { '-' } else { '+' }, offset.abs() / 60)) {
            None => Ok(()),
            Some((_, 0)) => out.write_str("Z"),
            Some((sign, minutes)) => write!(out, "{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

impl Ord for Temporal {
    fn cmp(&self, other: &Temporal) -> Ordering {
        (self.kind, self.ticks).cmp(&(other.kind, other.ticks))
    }
}

impl PartialOrd for Temporal {
    fn partial_cmp(&self, other: &Temporal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Temporal {
    fn eq(&self, other: &Temporal) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Temporal {}

impl Hash for Temporal {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.kind, self.ticks).hash(hasher);
    }
}
