//! The tokens of a call to a language model, estimated from its request.

use http::Method;
use serde_json::Value;

use crate::Outgoing;

/// The providers' own rule of thumb.
const CHARS_PER_TOKEN: u64 = 4;
/// For an image, a sound or a file, whose bytes say little of its tokens.
const TOKENS_PER_ATTACHMENT: u64 = 1000;
/// For an answer whose length the request leaves open.
const LEAST_ANSWER_TOKENS: u64 = 16;
/// A longer name is no model's.
const LONGEST_MODEL_NAME: usize = 256;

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
const ANSWER_KEYS: [&str; 3] = ["max_completion_tokens", "max_tokens", "max_output_tokens"];

/// Whose form a call has. Gateways and other providers use these forms too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// It pays for its prompt and the longest answer that it allows, and gets nothing back.
    OpenAi,
    /// It pays for the input that no cache held, and for the output as it comes.
    Anthropic,
    /// It pays for its input.
    Gemini,
}

pub(crate) struct ModelCall {
    pub style: Style,
    pub model: String,
    pub tokens: u32,
}

impl Style {
    /// By the method and the path, with the model if the path names one.
    pub fn of<'a>(request: &Outgoing<'a>) -> Option<(Self, Option<&'a str>)> {
        if request.method != Method::POST {
            return None;
        }
        let path = request.path.trim_end_matches('/');
        let last = path.rsplit('/').next()?;
        match last.split_once(':') {
            Some((
                model,
                "generateContent" | "streamGenerateContent" | "embedContent" | "batchEmbedContents",
            )) => Some((Self::Gemini, Some(model))),
            None if matches!(last, "completions" | "responses" | "embeddings") => {
                Some((Self::OpenAi, azure_deployment(path)))
            }
            None if path.ends_with("/v1/messages") => Some((Self::Anthropic, None)),
            _ => None,
        }
    }
}

impl ModelCall {
    pub fn of(request: &Outgoing) -> Option<Self> {
        let (style, in_path) = Style::of(request)?;
        let body: Value = serde_json::from_slice(request.body).ok()?;
        let model = in_path.or(body["model"].as_str())?;
        // A body has fewer members than there are keys to look up.
        let members = body.as_object()?.iter();
        let parts = members.filter(|(key, _)| PROMPT_KEYS.contains(&key.as_str())).map(|it| it.1);
        let prompt = parts.map(chars).reduce(|sum, chars| sum + chars)?.div_ceil(CHARS_PER_TOKEN);
        let embeds = request.path.trim_end_matches('/').ends_with("/embeddings");
        let generates = style == Style::OpenAi && !embeds;
        let tokens = prompt.saturating_add(if generates { longest_answer(&body) } else { 0 });
        let tokens = tokens.max(1).try_into().unwrap_or(u32::MAX);
        (model.len() <= LONGEST_MODEL_NAME).then(|| Self { style, model: model.into(), tokens })
    }
}

fn azure_deployment(path: &str) -> Option<&str> {
    path.split_once("/openai/deployments/")?.1.split('/').next()
}

fn longest_answer(body: &Value) -> u64 {
    let each = ANSWER_KEYS.iter().find_map(|key| body[key].as_u64());
    each.unwrap_or(LEAST_ANSWER_TOKENS).saturating_mul(body["n"].as_u64().unwrap_or(1))
}

/// The characters of a part of a prompt, with what is no text at its worth in them.
fn chars(part: &Value) -> u64 {
    match part {
        Value::String(text) => text.chars().count() as u64,
        // A prompt may come as its tokens' numbers.
        Value::Number(_) => CHARS_PER_TOKEN,
        Value::Array(parts) => parts.iter().map(chars).sum(),
        Value::Object(members) => members.iter().map(|(key, value)| member_chars(key, value)).sum(),
        Value::Null | Value::Bool(_) => 0,
    }
}

fn member_chars(key: &str, value: &Value) -> u64 {
    let is_source =
        key == "source" && matches!(value["type"].as_str(), Some("base64" | "url" | "file"));
    // A tool's schema may have a parameter of the same name.
    let is_schema = value.get("type").is_some();
    match key {
        _ if is_source || (ATTACHMENT_KEYS.contains(&key) && !is_schema) => {
            TOKENS_PER_ATTACHMENT * CHARS_PER_TOKEN
        }
        "role" | "type" | "signature" | "thoughtSignature" | "encrypted_content" => 0,
        _ => chars(value),
    }
}
