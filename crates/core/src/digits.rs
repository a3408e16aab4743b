//! Whole numbers as people write them.

/// The marks that people set off thousands with.
pub const GROUP_MARKS: [char; 7] = [',', '.', ' ', '_', '\'', '\u{a0}', '\u{202f}'];

/// The digits of a whole number whose thousands are set off by one of those marks throughout.
pub fn ungrouped(text: &str) -> Option<String> {
    let mark = text.chars().find(|it| GROUP_MARKS.contains(it))?;
    let (first, rest) = text.split_once(mark)?;
    let leads = matches!(first.len(), 1..=3) && !first.starts_with('0');
    let digits = text.replace(mark, "");
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    (leads && is_whole && rest.split(mark).all(|group| group.len() == 3)).then_some(digits)
}
