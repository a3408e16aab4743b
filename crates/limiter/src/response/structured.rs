//! What the IETF's fields need of a structured field (RFC 9651), read without building its tree.

use std::borrow::Cow;

use sfv::visitor::{
    DictionaryVisitor, EntryVisitor, Ignored, InnerListVisitor, ItemVisitor, ListVisitor,
    ParameterVisitor,
};
use sfv::{BareItemFromInput, KeyRef, Parser};

/// One item of a list or a dictionary.
#[derive(Default)]
pub(super) struct Member<'a> {
    /// Its key in a dictionary, or its text in a list.
    pub name: Cow<'a, str>,
    /// Its value, if that is a number.
    pub amount: Option<f64>,
    /// `r`, or `a` as a later draft would rename it.
    pub remaining: Option<f64>,
    /// `t`.
    pub reset: Option<f64>,
    /// `q`.
    pub quota: Option<f64>,
    /// `w`.
    pub window: Option<f64>,
    /// Whether `qu` says that it counts requests in flight.
    pub is_concurrency: bool,
}

pub(super) fn list(text: &str) -> Option<Vec<Member<'_>>> {
    Parser::new(text).parse_list_with_visitor(Members(Vec::new())).ok()
}

pub(super) fn dictionary(text: &str) -> Option<Vec<Member<'_>>> {
    Parser::new(text).parse_dictionary_with_visitor(Members(Vec::new())).ok()
}

struct Members<'a>(Vec<Member<'a>>);

impl<'a> ListVisitor<'a> for Members<'a> {
    type Out = Vec<Member<'a>>;

    fn entry(&mut self) -> impl EntryVisitor<'a> {
        self.0.push_mut(Member::default())
    }

    fn finish(self) -> Self::Out {
        self.0
    }
}

impl<'a> DictionaryVisitor<'a> for Members<'a> {
    type Out = Vec<Member<'a>>;

    fn entry(&mut self, key: &'a KeyRef) -> impl EntryVisitor<'a> {
        self.0.push_mut(Member { name: key.as_str().into(), ..Member::default() })
    }

    fn finish(self) -> Self::Out {
        self.0
    }
}

impl<'a> EntryVisitor<'a> for &mut Member<'a> {
    fn item(self) -> impl ItemVisitor<'a> {
        move |value: BareItemFromInput<'a>| {
            self.amount = amount(&value);
            if let Some(text) = text(value) {
                self.name = text;
            }
            self
        }
    }

    fn inner_list(self) -> impl InnerListVisitor<'a> {
        Ignored
    }
}

impl<'a> ParameterVisitor<'a> for &mut Member<'a> {
    type Out = ();

    fn parameter(&mut self, key: &'a KeyRef) -> impl sfv::visitor::BareItemVisitor<'a> {
        move |value: BareItemFromInput<'a>| match key.as_str() {
            "r" | "a" => self.remaining = amount(&value),
            "t" => self.reset = amount(&value),
            "q" => self.quota = amount(&value),
            "w" => self.window = amount(&value),
            "qu" => self.is_concurrency = text(value).as_deref() == Some("concurrent-requests"),
            _ => {}
        }
    }

    fn finish(self) {}
}

fn amount(value: &BareItemFromInput) -> Option<f64> {
    let whole = value.as_integer().map(|integer| i64::from(integer) as f64);
    whole.or(value.as_decimal().map(f64::from)).filter(|amount| *amount >= 0.0)
}

fn text(value: BareItemFromInput<'_>) -> Option<Cow<'_, str>> {
    match value {
        BareItemFromInput::Token(token) => Some(token.as_str().into()),
        BareItemFromInput::String(Cow::Borrowed(text)) => Some(text.as_str().into()),
        BareItemFromInput::String(Cow::Owned(text)) => Some(String::from(text).into()),
        _ => None,
    }
}
