//! A hash as stored files spell it, for `#[serde(with)]`.

use blake3::Hash;
use serde::{Deserialize, Deserializer, Serializer};

/// Writes its hexadecimal digits.
pub fn serialize<S: Serializer>(hash: &Hash, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&hash.to_hex())
}

/// A hash names a file, so nothing else may pass for one.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Hash, D::Error> {
    Hash::from_hex(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
