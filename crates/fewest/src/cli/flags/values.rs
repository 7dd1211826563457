//! How the values of flags are written.

use std::str::FromStr;
use std::time::Duration;

use fewest::rank::Budget;

/// A number of one of the types that have no zero.
pub fn count<N: FromStr>(text: &str) -> Result<N, &'static str> {
    text.parse().map_err(|_| "write a whole number from 1 up")
}

/// How many parameters a combination joins.
pub fn strength(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|strength| (1..=6).contains(strength)).ok_or("write a whole number from 1 to 6")
}

/// A number that is not negative.
pub fn size(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|size: &f64| size.is_finite() && *size >= 0.0).ok_or("write a number such as 0.001")
}

/// `0.25`, `25%` or `1/4`.
pub fn ratio(text: &str) -> Result<f64, &'static str> {
    let (part, whole) =
        text.strip_suffix('%').map(|part| (part, "100")).or(text.split_once('/')).unwrap_or((text, "1"));
    let ratio = size(part).and_then(|part| Ok(part / size(whole)?)).ok();
    ratio.filter(|ratio| ratio.is_finite()).ok_or("write a number such as 0.001 or 0.1%")
}

/// A [`ratio`] of at most 1.
pub fn share(text: &str) -> Result<f64, String> {
    ratio(text).ok().filter(|&share| share <= 1.0).ok_or_else(|| "write 0 to 1, or 0% to 100%".to_owned())
}

/// A plain number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    // No clock can overflow within a year.
    let year = Duration::from_secs(365 * 24 * 3600);
    duration.map(|duration| duration.min(year)).ok_or_else(|| "write a time such as 500ms, 10s or 2m".to_owned())
}

/// A time such as `5m`, or a share such as `20%`.
pub fn budget(text: &str) -> Result<Budget, String> {
    match text.strip_suffix('%') {
        Some(_) => share(text).map(Budget::Share),
        None => duration(text)
            .map(|time| Budget::Cost(time.as_secs_f64()))
            .map_err(|help| help + ", or a share such as 20%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_a_number_a_percentage_or_a_fraction() {
        assert_eq!(["0.25", "25%", "25 %", "1/4"].map(|text| share(text).unwrap()), [0.25; 4]);
        assert!(["", "2", "-1%", "101%", "1/0", "0/0", "3/2", "1/4%", "NaN"].iter().all(|text| share(text).is_err()));
    }
}
