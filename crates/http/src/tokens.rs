//! The tokens of a call to a language model, estimated from its request.

use http::Method;

use crate::Outgoing;
use crate::prompt::Prompt;

/// For an answer whose length the request leaves open.
const LEAST_ANSWER_TOKENS: u64 = 16;
/// A longer name is no model's.
const LONGEST_MODEL_NAME: usize = 256;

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
        let prompt: Prompt = serde_json::from_slice(request.body).ok()?;
        let model = in_path.map(String::from).or(prompt.model)?;
        let embeds = request.path.trim_end_matches('/').ends_with("/embeddings");
        let generates = style == Style::OpenAi && !embeds;
        let each = prompt.longest_answer.unwrap_or(LEAST_ANSWER_TOKENS);
        let answers = if generates { each.saturating_mul(prompt.answers.unwrap_or(1)) } else { 0 };
        let tokens = prompt.tokens?.saturating_add(answers);
        let tokens = tokens.max(1).try_into().unwrap_or(u32::MAX);
        (model.len() <= LONGEST_MODEL_NAME).then_some(Self { style, model, tokens })
    }
}

fn azure_deployment(path: &str) -> Option<&str> {
    path.split_once("/openai/deployments/")?.1.split('/').next()
}
