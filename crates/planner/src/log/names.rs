//! What people and programs call the columns of a request log.

use heck::ToSnakeCase;

use super::clock::Unit;

pub(super) const MAX_NAME_CHARS: usize = 120;

/// The names of one kind of column. Each list is words with spaces between them.
pub(super) struct Names {
    /// Whole names, of which an earlier one wins.
    exact: &'static str,
    /// Words that leave such a name as it is.
    is_filler: fn(&str) -> bool,
    /// Whether the end of a dotted path counts as such a name, though less than a whole one.
    may_be_nested: bool,
    /// Failing those, a name with one of these words and none of `unless`.
    loose: &'static str,
    unless: &'static str,
}

pub(super) const TIME: Names = Names {
    exact: "timestamp time_stamp datetime date_time time ts t epoch msec offset date",
    is_filler: |word| Unit::named(word).is_some() || is_in("utc iso 8601 iso8601 unix in", word),
    may_be_nested: false,
    loose: "timestamp datetime time date ts epoch unixtime at when start offset elapsed arrival \
            seconds milliseconds ms",
    unless: "response taken latency duration wait zone end ended finished",
};

pub(super) const DATE: Names = Names { exact: "date", loose: "", ..TIME };

pub(super) const COST: Names = Names {
    exact: "cost costs units weight total_tokens tokens points",
    is_filler: |word| is_in("request resource", word),
    may_be_nested: true,
    loose: "cost units tokens",
    unless: "usd eur remaining limit max",
};

pub(super) const INSTANCE: Names = Names {
    exact: "instance pod replica worker process node machine hostname host",
    is_filler: |word| is_in("id name", word),
    may_be_nested: false,
    loose: "instance pod",
    unless: "type count",
};

impl Names {
    /// How well a name fits, if at all. The lowest fits best.
    pub fn rank(&self, name: &str) -> Option<(u8, usize)> {
        let words = words(name);
        let has_any = |list| words.iter().any(|word| is_in(list, word));
        let nested = name.rsplit_once('.').filter(|_| self.may_be_nested && !has_any(self.unless));
        let whole = self.place(name).map(|place| (0, place));
        whole
            .or_else(|| Some((1, self.place(nested?.1)?)))
            .or((has_any(self.loose) && !has_any(self.unless)).then_some((2, 0)))
    }

    fn place(&self, name: &str) -> Option<usize> {
        let mut words = words(name);
        if words.len() > 1 {
            words.retain(|word| !(self.is_filler)(word));
        }
        let bare = words.join("_");
        self.exact.split_whitespace().position(|known| known == bare)
    }
}

/// The unit of time that a column's name states.
pub(super) fn unit(name: &str) -> Option<Unit> {
    // nginx's $msec is in seconds.
    let unit = words(name).iter().find_map(|word| Unit::named(word));
    unit.filter(|_| !name.eq_ignore_ascii_case("msec"))
}

/// Whether two names are those of the tokens that went into a model and came out of it.
pub(super) fn are_input_and_output(first: &str, second: &str) -> bool {
    let has_any = |name, list| words(name).iter().any(|word| is_in(list, word));
    let are = |input, output| {
        has_any(input, "input prompt context in")
            && has_any(output, "output completion generated out")
    };
    let are_tokens = has_any(first, "tokens") && has_any(second, "tokens");
    are_tokens && (are(first, second) || are(second, first))
}

/// Whether a row whose first text is this sums up the others.
pub(super) fn is_total(cell: &str) -> bool {
    let known = "total totals subtotal sum summe gesamt";
    !cell.contains('/') && words(cell).iter().take(2).any(|word| is_in(known, word))
}

/// Whether a column says which of a load test's metrics a row is about.
pub(super) fn is_metric(name: &str) -> bool {
    ["metric", "metricname"].contains(&&*words(name).concat())
}

/// The words of a column's name, with `µs` as `us`, and `TOTALTOKENS` as two.
fn words(name: &str) -> Vec<String> {
    let name = &name[..name.floor_char_boundary(2 * MAX_NAME_CHARS)];
    let name = name.replace('µ', "u").to_snake_case().replace("tokens", "_tokens");
    name.split('_').filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
