//! Options as the texts of a form, for `#[serde(with)]`. These hold what JSON and postcard cannot,
//! such as a rate that is unset or endless.

use quotapace_core::Options;
use quotapace_core::options::FIELDS;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(options: &Options, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(FIELDS.iter().map(|field| field.get(options).to_string()))
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Options, D::Error> {
    let mut options = Options::default();
    for (field, text) in FIELDS.iter().zip(Vec::<String>::deserialize(from)?) {
        field.set(&mut options, &text).map_err(D::Error::custom)?;
    }
    Ok(options)
}
