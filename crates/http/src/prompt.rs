//! The body of a call to a language model, measured as it is parsed. A tree of it could take forty
//! times its bytes.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// The providers' own rule of thumb.
const CHARS_PER_TOKEN: u64 = 4;
/// For an image, a sound or a file, whose bytes say little of its tokens.
const TOKENS_PER_ATTACHMENT: u64 = 1000;

const PROMPT_KEYS: [&str; 12] = [
    "messages",
    "input",
    "prompt",
    "contents",
    "content",
    "requests",
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
    "tools",
    "functions",
];
const ATTACHMENT_KEYS: [&str; 7] =
    ["image_url", "input_audio", "file", "file_data", "fileData", "inline_data", "inlineData"];
/// The first that is given counts.
const ANSWER_KEYS: [&str; 3] = ["max_completion_tokens", "max_tokens", "max_output_tokens"];

#[derive(Default)]
pub(crate) struct Prompt {
    pub model: Option<String>,
    /// `None` if no member is a prompt's.
    pub tokens: Option<u64>,
    /// In tokens.
    pub longest_answer: Option<u64>,
    pub answers: Option<u64>,
}

/// What is kept of any value in the body.
#[derive(Default)]
struct Part<'a> {
    /// With what is no text at its worth in them.
    chars: u64,
    text: Cow<'a, str>,
    whole_number: Option<u64>,
    /// An object's member `type`.
    kind: Option<Cow<'a, str>>,
}

impl<'a> Deserialize<'a> for Prompt {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Prompt {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        let (mut chars, mut lengths) = (None, ANSWER_KEYS.map(|_| None));
        while let Some(Part { text: key, .. }) = members.next_key()? {
            if PROMPT_KEYS.contains(&&*key) {
                *chars.get_or_insert(0) += members.next_value::<Part>()?.chars;
            } else if let Some(rank) = ANSWER_KEYS.iter().position(|known| *known == key) {
                lengths[rank] = members.next_value::<Part>()?.whole_number;
            } else if key == "n" {
                self.answers = members.next_value::<Part>()?.whole_number;
            } else if key == "model" {
                self.model = Some(members.next_value::<Part>()?.text.into_owned());
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        self.tokens = chars.map(|chars: u64| chars.div_ceil(CHARS_PER_TOKEN));
        Ok(Self { longest_answer: lengths.into_iter().flatten().next(), ..self })
    }
}

impl<'a> Part<'a> {
    fn of_text(text: Cow<'a, str>) -> Self {
        Self { chars: text.chars().count() as u64, text, ..Self::default() }
    }

    /// A prompt may come as its tokens' numbers.
    fn of_number(whole_number: Option<u64>) -> Self {
        Self { chars: CHARS_PER_TOKEN, whole_number, ..Self::default() }
    }

    fn chars_under(&self, key: &str) -> u64 {
        let is_source =
            key == "source" && matches!(self.kind.as_deref(), Some("base64" | "url" | "file"));
        // A tool's schema may have a parameter of the same name.
        let is_schema = self.kind.is_some();
        match key {
            _ if is_source || (ATTACHMENT_KEYS.contains(&key) && !is_schema) => {
                TOKENS_PER_ATTACHMENT * CHARS_PER_TOKEN
            }
            "role" | "type" | "signature" | "thoughtSignature" | "encrypted_content" => 0,
            _ => self.chars,
        }
    }
}

impl<'a> Deserialize<'a> for Part<'a> {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self::default())
    }
}

impl<'a> Visitor<'a> for Part<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self::of_number(Some(number)))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(Self::of_number(None))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(Self::of_number(None))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self, E> {
        Ok(Self::of_text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::of_text(text.to_owned().into()))
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut parts: S) -> Result<Self, S::Error> {
        while let Some(Self { chars, .. }) = parts.next_element()? {
            self.chars += chars;
        }
        Ok(self)
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = members.next_entry::<Self, Self>()? {
            self.chars += value.chars_under(&key.text);
            if key.text == "type" {
                self.kind = Some(value.text);
            }
        }
        Ok(self)
    }
}
