//! [`Options`] in any self-describing format, by the table of fields.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{FIELDS, Field, Options, Value, text};

/// Writes the keys, the nesting and the spellings of an `appsettings.json` section.
impl Serialize for Options {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for fields in FIELDS.chunk_by(|a, b| group(a).is_some() && group(a) == group(b)) {
            match group(&fields[0]) {
                Some(name) => map.serialize_entry(name, &Group { fields, options: self })?,
                None => map.serialize_entry(fields[0].key, &Scalar(fields[0].get(self)))?,
            }
        }
        map.end()
    }
}

fn group(field: &Field) -> Option<&'static str> {
    Some(field.key.split_once(':')?.0)
}

struct Group<'a> {
    fields: &'a [Field],
    options: &'a Options,
}

impl Serialize for Group<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entry =
            |field: &Field| Some((field.key.split_once(':')?.1, Scalar(field.get(self.options))));
        serializer.collect_map(self.fields.iter().filter_map(entry))
    }
}

struct Scalar(Value);

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Flag(flag) => flag.serialize(serializer),
            Value::Count(count) => count.serialize(serializer),
            Value::Number(number) if number.is_finite() => number.serialize(serializer),
            other => other.settings_text().serialize(serializer),
        }
    }
}

/// Reads valid options over the defaults. Keys may be in any case, as in `max_wait` or `MaxWait`,
/// and an unknown one is an error. A duration is a number of seconds, or `hh:mm:ss`.
impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut options = Self::default();
        deserializer.deserialize_map(Node { options: &mut options, path: String::new() })?;
        options.validate().map_err(de::Error::custom)?;
        Ok(options)
    }
}

/// Whatever stands at `path`: a group, or one option's value.
struct Node<'a> {
    options: &'a mut Options,
    path: String,
}

impl Node<'_> {
    fn key(&self) -> String {
        self.path.replace(['_', '-'], "")
    }

    fn is_group(&self) -> bool {
        let key = self.key();
        key.is_empty()
            || FIELDS.iter().filter_map(group).any(|name| name.eq_ignore_ascii_case(&key))
    }

    fn field<E: de::Error>(&self) -> Result<&'static Field, E> {
        Field::named(&self.key()).ok_or_else(|| {
            let (key, nearest) = (text::quoted(&self.path), Field::nearest(&self.key()).key);
            E::custom(format!("the key {key} is unknown; did you mean {nearest}?"))
        })
    }

    fn set<E: de::Error>(self, value: impl ToString) -> Result<(), E> {
        let (field, text) = (self.field()?, value.to_string());
        let set = if text.contains(':') { Field::set_from_settings } else { Field::set };
        set(field, self.options, &text).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_group() {
            f.write_str("a table of limiter options")
        } else {
            write!(f, "a single value for {}", text::quoted(&self.path))
        }
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        if !self.is_group() {
            self.field()?;
            return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
        }
        while let Some(key) = map.next_key::<String>()? {
            let path = if self.path.is_empty() { key } else { format!("{}:{key}", self.path) };
            map.next_value_seed(Node { options: self.options, path })?;
        }
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        if self.is_group() { Ok(()) } else { self.field().map(|_| ()) }
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.set(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.set(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.set(value)
    }
}
