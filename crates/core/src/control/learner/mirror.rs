//! Keeping an uneven past from overfilling a sliding window.

use super::history::History;

/// The part of the window to look ahead.
const LOOK_AHEAD: f64 = 0.08;
/// The requests, and the part of a window, by which an even pace strays.
const SLACK_REQUESTS: f64 = 2.0;
const SLACK: f64 = 0.002;

/// How far below `pace` to send from `now` on.
///
/// A sliding window makes room as fast as traffic entered it one window ago. Where that traffic
/// was slower than the pace, the right pace would be throttled all the same.
pub(super) fn shortfall(history: &History, now: f64, window: f64, pace: f64, cost: f64) -> f64 {
    let ahead = (window * LOOK_AHEAD).max(1.5);
    if ahead >= window {
        return 0.0;
    }
    let staying = history.units(now + ahead - window, now);
    let room = pace * window * (1.0 + SLACK) + SLACK_REQUESTS * cost - staying;
    // A trickle keeps answers coming.
    (pace - room / ahead).clamp(0.0, 0.8 * pace)
}
