/// The words of a name in lower case, however it joins them: `costUSD`, `Cost (USD)`, `cost_usd`.
///
/// Only ASCII has case here. A library for this brings Unicode's tables, which the page has no
/// room for.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in
        name.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() || c.is_whitespace())
    {
        let bytes = part.as_bytes();
        let begins_word = |&at: &usize| {
            let ends_capitals = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || ends_capitals)
        };
        let mut start = 0;
        for end in (1..part.len()).filter(begins_word).chain([part.len()]).filter(|&end| end > 0) {
            words.push(part[start..end].to_ascii_lowercase());
            start = end;
        }
    }
    words
}

#[test]
fn names_split_at_humps_and_punctuation() {
    assert_eq!(
        words("HTTPRequestTime (ms), costUSD_é"),
        ["http", "request", "time", "ms", "cost", "usd", "é"]
    );
}
