//! Turning the fleet-wide room that headers show into this instance's pace.

use super::Setting;
use super::gauge::Level;
use super::history::History;

/// The part of the limit, and the requests, to leave free.
const RESERVE: f64 = 0.003;
const RESERVE_REQUESTS: f64 = 3.0;
const LARGEST_RESERVE: f64 = 0.05;
/// The seconds over which dwindling room is used up.
const BRAKING: f64 = 3.0;
/// The requests by which a measured inflow may fall short of the true one.
const INFLOW_SLACK: f64 = 1.0;

/// What the headers call for.
pub(super) struct Course {
    /// This instance's part of the quota.
    pub quota: f64,
    /// The pace that it can keep up.
    pub pace: f64,
    /// The most that the room allows just now.
    pub ceiling: f64,
}

/// One window holds what this instance has in it, and its part of the room.
pub(super) fn steer(level: &Level, history: &History, pace: f64, setting: Setting) -> Course {
    let Level { window, stretch, .. } = *level;
    let (age, used) = (stretch.trough_at - history.start(), 1.0 - stretch.trough);
    let sent = history.pace(window, stretch.trough_at) * window;
    let before_start = (window - age).max(0.0);

    // What this instance's part of the limit is in its own units. The configured share is right
    // unless the server counts something else, or the instance count is wrong. Then what was sent
    // is out of all proportion to what is used.
    let counted = history.units(level.at + level.dry_for.unwrap_or(0.0) - window, level.at);
    let projected = sent + before_start * if age > 1.0 { sent / age } else { pace };
    let configured = level.limit / setting.instances;
    let part = configured.min(2.0 * (projected + setting.cost) / used).max(counted / (used + 0.05));

    // A newcomer inherits its part of what was sent before it started.
    let held = sent + (part * used - sent).clamp(0.0, part * before_start / window);
    let reserve = part * reserve(held, configured.clamp(part, 8.0 * part), setting);
    let quota = (held + part * stretch.trough) / window;
    let room = part * level.room;
    Course {
        quota: level.dry_for.map_or(quota, |_| quota.min((counted + room) / window)),
        pace: quota - reserve / window,
        ceiling: match level.dry_for {
            Some(secs) => (room - reserve) / secs,
            None => braking_pace(level, history, part, setting),
        },
    }
}

/// The part of the limit to leave free. A client below its due leaves less, and so catches up.
fn reserve(held: f64, due: f64, setting: Setting) -> f64 {
    let reserve = RESERVE + RESERVE_REQUESTS * setting.cost / setting.instances.sqrt() / due;
    reserve.min(LARGEST_RESERVE) * (held / due).min(1.0)
}

/// The pace at which room comes back, and a little of what is left. It lands a draining bucket.
fn braking_pace(level: &Level, history: &History, part: f64, setting: Setting) -> f64 {
    let now = level.stretch;
    let Some(last) = level.last_stretch.filter(|last| last.is_flowing && now.is_flowing) else {
        return f64::INFINITY;
    };
    let secs = (now.trough_at - last.trough_at).max(1.0);
    let gained = part * (now.trough - last.trough) + INFLOW_SLACK * setting.cost;
    let inflow = history.pace(secs, now.trough_at) + gained / secs;
    inflow.max(0.0) + part * now.trough / (BRAKING * setting.latency.max(1.0))
}
