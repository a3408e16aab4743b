//! `quotapace suite`.

mod support;

use support::run;

/// One seed is enough for the rows. The simulator's tests hold the figures to their targets.
#[test]
fn the_learners_page_has_every_row_of_the_suite() {
    let page = include_str!("../../docs/learner.md");
    let printed = run(&["suite", "--seed", "20", "--seeds", "1"]).stdout;
    let rows: Vec<_> = printed.lines().filter(|line| line.starts_with(' ')).collect();
    assert_eq!(rows.len(), 4 * 6 + 17 + 17, "{printed}");
    for row in rows {
        let name = row.trim().split("  ").next().unwrap();
        assert!(name == "Mean" || page.contains(&format!("| {name} |")), "{name}");
    }
}
