//! Values from and to JSON, without passing numbers through `f64`.

use serde::de::{MapAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Name, Value, number};

/// How deep JSON may nest.
const MOST_DEPTH: usize = 64;

impl Value {
    /// Reads JSON. Dates and durations stay text.
    pub fn from_json(text: &str) -> Result<Value, serde_json::Error> {
        convert(serde_json::from_str(text)?, 0)
    }
}

fn convert(raw: &RawValue, depth: usize) -> Result<Value, serde_json::Error> {
    let text = raw.get();
    Ok(match text.as_bytes()[0] {
        _ if depth > MOST_DEPTH => return Err(serde_json::Error::custom("the nesting is too deep")),
        b'{' => {
            let members = serde_json::Deserializer::from_str(text).deserialize_map(Members)?;
            let fields = members.into_iter().map(|(name, raw)| Ok((name, convert(raw, depth + 1)?)));
            Value::record(fields.collect::<Result<Vec<_>, serde_json::Error>>()?)
        }
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(|raw| convert(raw, depth + 1));
            Value::list(items.collect::<Result<Vec<_>, _>>()?)
        }
        b'"' => serde_json::from_str::<String>(text)?.into(),
        b'n' => Value::Null,
        b't' | b'f' => Value::Bool(text == "true"),
        _ => Value::Number(number::parse(text).ok_or_else(|| serde_json::Error::custom("a number is out of range"))?),
    })
}

/// The members of an object, in order.
struct Members;

impl<'j> Visitor<'j> for Members {
    type Value = Vec<(Name, &'j RawValue)>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'j>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let entry = || map.next_entry::<String, &RawValue>().transpose();
        std::iter::from_fn(entry).map(|entry| entry.map(|(name, raw)| (name.into(), raw))).collect()
    }
}

/// For `serde_json` alone.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).map_err(S::Error::custom)?.serialize(serializer)
    }
}
