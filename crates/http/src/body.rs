//! An answer's body as JSON.

use serde_json::Value;

use crate::Answer;

const LONGEST_MESSAGE: usize = 1024;

/// An answer with its body parsed. One that is cut short or is no JSON reads as null.
pub(crate) struct Body<'a> {
    answer: &'a Answer<'a>,
    json: Value,
}

impl<'a> Body<'a> {
    pub fn of(answer: &'a Answer<'a>) -> Self {
        let json = match serde_json::from_slice(answer.body).unwrap_or_default() {
            // Google wraps the error of a stream in an array.
            Value::Array(mut wrapped) if wrapped.len() == 1 => wrapped.remove(0),
            json => json,
        };
        Self { answer, json }
    }

    /// The texts at a JSON pointer, in which one `*` may stand for every element of an array.
    pub fn texts(&self, pointer: &str) -> Vec<&str> {
        let Some((array, rest)) = pointer.split_once("/*") else {
            return self.json.pointer(pointer).and_then(Value::as_str).into_iter().collect();
        };
        self.elements(array).filter_map(|element| element.pointer(rest)?.as_str()).collect()
    }

    /// The whole body, if it is a short message in plain text. A page may mention anything.
    pub fn plain_text(&self) -> Option<&str> {
        let text =
            self.json.as_str().map_or_else(|| str::from_utf8(self.answer.body).ok(), Some)?;
        let is_marked_up = text.trim_start().starts_with(['{', '[', '<']);
        (text.len() <= LONGEST_MESSAGE && !is_marked_up).then_some(text)
    }

    /// AWS's error code, where it comes in a header or in XML.
    pub fn aws_code(&self) -> Option<&str> {
        self.answer.header("x-amzn-errortype").or_else(|| {
            let (_, rest) = str::from_utf8(self.answer.body).ok()?.split_once("<Code>")?;
            rest.split('<').next()
        })
    }

    /// Whether an object is there, with a member that is not null.
    pub fn has(&self, pointer: &str) -> bool {
        let object = self.json.pointer(pointer).and_then(Value::as_object);
        object.is_some_and(|members| members.values().any(|member| !member.is_null()))
    }

    pub fn amount(&self, pointer: &str) -> Option<f64> {
        self.json.pointer(pointer)?.as_f64().filter(|amount| *amount >= 0.0)
    }

    /// Of a body that is cut short and begins with the array `key`: the elements that are whole.
    pub fn elements_before_cut(&self, key: &str) -> impl Iterator<Item = Value> + use<'a> {
        let after =
            |text: &'a [u8], sign: &str| text.trim_ascii_start().strip_prefix(sign.as_bytes());
        let opening = ["{", &format!("\"{key}\""), ":", "["];
        let mut rest = opening.into_iter().try_fold(self.answer.body, after);
        rest = rest.filter(|_| self.json.is_null());
        std::iter::from_fn(move || {
            let mut elements = serde_json::Deserializer::from_slice(rest?).into_iter();
            let element = elements.next()?.ok()?;
            rest = after(&rest?[elements.byte_offset()..], ",");
            Some(element)
        })
    }

    pub fn elements(&self, pointer: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.json.pointer(pointer).and_then(Value::as_array).into_iter().flatten()
    }
}
