//! JSON with comments, flattened to paths.

use std::collections::btree_map::{BTreeMap, Entry};

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::Leaf;
use crate::options::text::quoted;

const MAX_DEPTH: usize = 64;
/// Every leaf stores its whole path, so without this a small file could fill the memory.
const MAX_PATH_BYTES: usize = 1024;

/// What .NET's reader accepts, so that a file that passes here also starts there.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

type Leaves = BTreeMap<String, Leaf>;

pub(super) fn leaves(json: &str) -> Result<Leaves, String> {
    let parsed = jsonc_parser::parse_to_ast(json, &CollectOptions::default(), &SYNTAX)
        .map_err(|error| format!("the file is not valid JSON: {error}"))?;
    let mut leaves = Leaves::new();
    match parsed.value {
        Some(Value::Object(root)) => add_object(&root, "", 1, &mut leaves)?,
        Some(_) => return Err("the file must hold a JSON object, starting with {".into()),
        None => return Err("the file is empty, but must hold a JSON object".into()),
    }
    Ok(leaves)
}

fn add_object(
    object: &Object,
    prefix: &str,
    depth: usize,
    leaves: &mut Leaves,
) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!("the file nests more than {MAX_DEPTH} levels deep"));
    }
    for property in &object.properties {
        let path = format!("{prefix}{}", property.name.as_str());
        if path.len() > MAX_PATH_BYTES {
            return Err(format!("the key {} is longer than {MAX_PATH_BYTES} bytes", quoted(&path)));
        }
        let text = match &property.value {
            Value::Object(inner) if !inner.properties.is_empty() => {
                add_object(inner, &format!("{path}:"), depth + 1, leaves)?;
                continue;
            }
            Value::StringLit(string) => string.value.trim().to_owned(),
            Value::NumberLit(number) => number.value.to_owned(),
            Value::BooleanLit(flag) => flag.value.to_string(),
            Value::Object(_) | Value::Array(_) | Value::NullKeyword(_) => String::new(),
        };
        let merges = matches!(property.value, Value::Object(_) | Value::Array(_));
        match leaves.entry(path.to_ascii_lowercase()) {
            Entry::Vacant(entry) => _ = entry.insert(Leaf { path, text }),
            Entry::Occupied(_) if merges => {}
            Entry::Occupied(_) => {
                return Err(format!("the key {} is given twice", path.escape_debug()));
            }
        }
    }
    Ok(())
}
