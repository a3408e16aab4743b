//! The name of a header about a quota: a stem, a role, and a qualifier on either side of the role.
//!
//! `x-ratelimit-remaining-tokens-minute` and `anthropic-ratelimit-requests-reset` are two.

use std::time::Duration;

use quotapace_core::Counts;

/// What a line tells of its quota.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Limit,
    Remaining,
    Reset,
    ResetAfter,
    ResetInMillis,
}

impl Role {
    pub const COUNT: usize = 5;
}

/// Of two that begin alike, the longer comes first.
const ROLES: [(&str, Role); 11] = [
    ("limit", Role::Limit),
    ("remaining", Role::Remaining),
    ("reset-after-ms", Role::ResetInMillis),
    ("reset-after", Role::ResetAfter),
    ("reset-in", Role::ResetAfter),
    ("reset-seconds", Role::ResetAfter),
    ("reset-ms", Role::ResetInMillis),
    ("reset-at", Role::Reset),
    ("reset-time", Role::Reset),
    ("reset", Role::Reset),
    ("max", Role::Limit),
];

/// Where the word that marks a header as one about a quota ends.
#[inline]
pub(crate) fn marker_end(name: &str) -> Option<usize> {
    let is_marker = |word: &[u8]| word == b"limit" || word == b"quota";
    name.as_bytes().windows(5).position(is_marker).map(|start| start + 5)
}

/// Which quota a line is about.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub stem: &'a str,
    before_role: &'a str,
    after_role: &'a str,
}

impl<'a> Subject<'a> {
    pub fn of(name: &'a str) -> Option<(Self, Role)> {
        let stem_end = next_hyphen(name, marker_end(name)?)?;
        let (stem, rest) = (&name[..stem_end], &name[stem_end + 1..]);
        let mut start = 0;
        loop {
            for (word, role) in ROLES {
                let Some(after) = rest[start..].strip_prefix(word) else { continue };
                // A literal "" points nowhere, which makes glibc's `memcmp` very slow with AVX-512.
                if let Some(after_role) =
                    after.strip_prefix('-').or(after.is_empty().then_some(after))
                {
                    let before_role = &rest[..start.saturating_sub(1)];
                    return Some((Self { stem, before_role, after_role }, role));
                }
            }
            start = next_hyphen(rest, start)? + 1;
        }
    }

    /// One server may write both `ratelimit` and `rate-limit`.
    pub fn is(&self, other: &Self) -> bool {
        let letters = |stem: &'a str| stem.bytes().filter(|&byte| byte != b'-');
        (self.before_role, self.after_role) == (other.before_role, other.after_role)
            && (self.stem == other.stem || letters(self.stem).eq(letters(other.stem)))
    }

    pub fn qualifier(&self) -> Option<&'a str> {
        [self.after_role, self.before_role].into_iter().find(|part| !part.is_empty())
    }

    /// OpenAI's and Anthropic's forms, in which a reset is the time until a bucket is full.
    pub fn is_of_a_bucket(&self) -> bool {
        !self.after_role.is_empty() || self.stem.starts_with("anthropic")
    }

    pub fn counts(&self) -> Option<Counts> {
        self.words().find_map(|word| match word {
            b"concurrent" | b"concurrency" => Some(Counts::InFlight),
            b"requests" | b"request" | b"req" | b"calls" => Some(Counts::Requests),
            b"tokens" | b"token" | b"points" | b"complexity" | b"units" => Some(Counts::Units),
            _ => None,
        })
    }

    pub fn window(&self) -> Option<Duration> {
        let secs = self.words().find_map(|word| match word {
            b"second" | b"secondly" => Some(1),
            b"minute" | b"min" => Some(60),
            b"hour" | b"hourly" => Some(3600),
            b"day" | b"daily" => Some(86_400),
            b"month" | b"monthly" => Some(31 * 86_400),
            _ => None,
        });
        secs.map(Duration::from_secs)
    }

    fn words(&self) -> impl Iterator<Item = &'a [u8]> {
        let words = |part: &'a str| part.as_bytes().split(|&byte| byte == b'-');
        words(self.before_role).chain(words(self.after_role))
    }
}

fn next_hyphen(text: &str, from: usize) -> Option<usize> {
    text.as_bytes()[from..].iter().position(|&byte| byte == b'-').map(|offset| from + offset)
}
