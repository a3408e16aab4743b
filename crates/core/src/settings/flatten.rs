//! JSON with comments, flattened to paths.

use std::collections::btree_map::{BTreeMap, Entry};

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::options::text::quoted;

pub(super) const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;
/// Every leaf stores its whole path, so without these a small file could fill the memory.
const MAX_PATH_BYTES: usize = 1024;
const MAX_TOTAL_PATH_BYTES: usize = 4 * MAX_BYTES;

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub path: String,
    /// Empty for null, blank text, an array or an empty object.
    pub text: String,
    /// The texts in an array.
    pub items: Option<Vec<String>>,
}

#[derive(Default)]
struct Leaves {
    by_path: BTreeMap<String, Leaf>,
    path_bytes: usize,
}

pub(super) fn leaves(json: &str) -> Result<BTreeMap<String, Leaf>, String> {
    let parsed = jsonc_parser::parse_to_ast(json, &CollectOptions::default(), &SYNTAX)
        .map_err(|error| format!("the file is not valid JSON: {error}"))?;
    let mut leaves = Leaves::default();
    match parsed.value {
        Some(Value::Object(root)) => add_object(&root, "", 1, &mut leaves)?,
        Some(_) => return Err("the file must hold a JSON object, starting with {".into()),
        None => return Err("the file is empty, but must hold a JSON object".into()),
    }
    Ok(leaves.by_path)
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
        leaves.path_bytes += path.len();
        if leaves.path_bytes > MAX_TOTAL_PATH_BYTES {
            return Err(format!("the file's keys, in full, pass {MAX_TOTAL_PATH_BYTES} bytes"));
        }
        let items = match &property.value {
            Value::Object(inner) if !inner.properties.is_empty() => {
                add_object(inner, &format!("{path}:"), depth + 1, leaves)?;
                continue;
            }
            Value::Array(array) => Some(array.elements.iter().map(item_text).collect()),
            _ => None,
        };
        let text = scalar_text(&property.value);
        let is_empty_group = matches!(property.value, Value::Object(_));
        match leaves.by_path.entry(path.to_ascii_lowercase()) {
            Entry::Vacant(entry) => _ = entry.insert(Leaf { path, text, items }),
            Entry::Occupied(_) if is_empty_group => {}
            Entry::Occupied(_) => {
                return Err(format!(
                    "the key {} is given twice",
                    path.replace(char::is_control, " ")
                ));
            }
        }
    }
    Ok(())
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::StringLit(string) => string.value.trim().to_owned(),
        Value::NumberLit(number) => number.value.to_owned(),
        Value::BooleanLit(flag) => flag.value.to_string(),
        Value::Object(_) | Value::Array(_) | Value::NullKeyword(_) => String::new(),
    }
}

fn item_text(value: &Value) -> String {
    match value {
        Value::Object(_) => "{…}".into(),
        Value::Array(_) => "[…]".into(),
        scalar => scalar_text(scalar),
    }
}
