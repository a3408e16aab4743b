//! The tokens that a model's answer says it took, found as its body passes.

use crate::gzip::{self, Unpacker};
use crate::tokens::Style;

/// Beyond any model's context. A junk figure would leave a debt of years.
const MOST_TOKENS: u32 = 20_000_000;
/// The usage is a member of the answer, or of the `message` in an event. Anything deeper is content.
const DEEPEST_USAGE: u32 = 3;
const LONGEST_KEY: usize = 32;

/// Watches a body of JSON, or of events with JSON in them, for its usage. The body may be in
/// gzip. It keeps none of it.
#[derive(Debug)]
pub struct Usage {
    has_begun: bool,
    unpacker: Option<Box<Unpacker>>,
    scanner: Scanner,
    told: u32,
}

#[derive(Debug)]
struct Scanner {
    object: &'static str,
    keys: &'static [&'static str],
    /// The latest figure under each of `keys`. A stream repeats them, as running totals.
    figures: [u32; 3],
    /// How many objects are open, and how many were once the usage had opened.
    depth: u32,
    usage_depth: Option<u32>,
    place: Place,
    /// The start of the latest string.
    key: Vec<u8>,
    number: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Between,
    InString,
    AfterBackslash,
}

impl Usage {
    /// `None` where the provider keeps its own estimate.
    pub(crate) fn of(style: Style) -> Option<Self> {
        let (object, keys): (_, &[_]) = match style {
            Style::OpenAi => return None,
            Style::Anthropic => {
                ("usage", &["input_tokens", "cache_creation_input_tokens", "output_tokens"])
            }
            Style::Gemini => ("usageMetadata", &["promptTokenCount"]),
        };
        let scanner = Scanner {
            object,
            keys,
            figures: [0; 3],
            depth: 0,
            usage_depth: None,
            place: Place::Between,
            key: Vec::with_capacity(LONGEST_KEY),
            number: None,
        };
        Some(Self { has_begun: false, unpacker: None, scanner, told: 0 })
    }

    /// Takes the body's next piece, and gives the call's cost if that has changed.
    pub fn watch(&mut self, piece: &[u8]) -> Option<u32> {
        if !self.has_begun && !piece.is_empty() {
            self.has_begun = true;
            self.unpacker = gzip::begins(piece).then(|| Box::new(Unpacker::new()));
        }
        let mut scan = |text: &[u8]| text.iter().for_each(|&byte| self.scanner.take(byte));
        match &mut self.unpacker {
            Some(unpacker) => unpacker.unpack(piece, scan),
            None => scan(piece),
        }
        let total = self.scanner.figures.iter().sum();
        (std::mem::replace(&mut self.told, total) != total).then_some(total)
    }
}

impl Scanner {
    fn take(&mut self, byte: u8) {
        match (self.place, byte) {
            (Place::Between, _) => self.take_between_strings(byte),
            (Place::AfterBackslash, _) => self.place = Place::InString,
            (Place::InString, b'\\') => self.place = Place::AfterBackslash,
            // No string spans lines, so a stray quote in an event's comment ends here.
            (Place::InString, b'"' | b'\n') => self.place = Place::Between,
            (Place::InString, _) if self.key.len() < LONGEST_KEY => self.key.push(byte),
            (Place::InString, _) => {}
        }
    }

    fn take_between_strings(&mut self, byte: u8) {
        if byte.is_ascii_digit() && self.usage_depth == Some(self.depth) {
            let tens = self.number.unwrap_or(0).saturating_mul(10);
            self.number = Some(tens.saturating_add((byte - b'0').into()));
            return;
        }
        if let Some(number) = self.number.take().filter(|number| *number <= MOST_TOKENS)
            && let Some(index) = self.keys.iter().position(|key| key.as_bytes() == self.key)
        {
            self.figures[index] = number;
        }
        match byte {
            b'"' => {
                self.place = Place::InString;
                self.key.clear();
            }
            b'{' => {
                self.depth = self.depth.saturating_add(1);
                if self.depth <= DEEPEST_USAGE && self.key == self.object.as_bytes() {
                    self.usage_depth = Some(self.depth);
                }
            }
            b'}' => {
                self.depth = self.depth.saturating_sub(1);
                self.usage_depth = self.usage_depth.filter(|depth| *depth <= self.depth);
            }
            b',' | b'-' => self.key.clear(),
            _ => {}
        }
    }
}
