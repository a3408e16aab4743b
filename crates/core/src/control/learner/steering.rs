//! Turning the fleet-wide room that headers show into this instance's pace.

use super::Setting;
use super::gauge::Level;
use super::history::History;

/// The part of the limit, and the requests, to leave free.
const RESERVE: f64 = 0.003;
const RESERVE_REQUESTS: f64 = 4.0;
const LARGEST_RESERVE: f64 = 0.05;
/// The requests to leave free on top of that for each recent miss, up to this part of the limit.
const MISS_REQUESTS: f64 = 2.0;
const MOST_WARY: f64 = 0.4;
/// The seconds over which dwindling room is used up.
const BRAKING: f64 = 3.0;
/// The requests by which a measured inflow may fall short of the true one.
const INFLOW_SLACK: f64 = 1.0;
/// Uneven sending can fit this many times the configured share into one window's length.
const UNEVEN: f64 = 1.75;
/// A fixed window of fewer seconds is always filled unevenly, since its reset is rounded.
const SHORT_WINDOW: f64 = 10.0;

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
    let sent = history.units(stretch.trough_at - window, stretch.trough_at);
    let before_start = (window - age).max(0.0);
    let projected = sent + before_start * if age > 1.0 { sent / age } else { pace };
    let own = Own {
        sent,
        counted: history.units(level.at + level.dry_for.unwrap_or(0.0) - window, level.at),
        // A client with little work has sent little, but that says nothing about its part.
        projected: projected.max(setting.initial_pace * window),
    };
    let (part, due) = own.worth_of_limit(level, setting);

    // A newcomer inherits its part of what was sent before it started.
    let held = sent + (part * used - sent).clamp(0.0, part * before_start / window);
    // A client below its due leaves less free, and so catches up.
    let taken = (held / due).min(1.0);
    let reserve = part * reserve(level.misses, due, setting) * taken * taken;
    let quota = (held + part * stretch.trough) / window;
    let room = part * level.room;
    Course {
        quota: level.dry_for.map_or(quota, |_| quota.min((own.counted + room) / window)),
        pace: quota - reserve / window,
        ceiling: match level.dry_for {
            Some(secs) => (room - reserve) / secs,
            None => braking_pace(level, history, part, setting),
        },
    }
}

/// This instance's units.
struct Own {
    /// In the last window.
    sent: f64,
    /// In the window that ends at the reset, which is what the server is counting.
    counted: f64,
    /// In a whole window, if it had been running for that long.
    projected: f64,
}

impl Own {
    /// What the whole limit is worth to this instance in its own units, and what it is due.
    ///
    /// Both are the `configured` share, unless the server counts something else or the instance
    /// count is wrong. Then what was sent is out of proportion to the part that is `used`.
    fn worth_of_limit(&self, level: &Level, setting: Setting) -> (f64, f64) {
        let (configured, cost) = (level.limit / setting.instances, setting.cost);
        let used = 1.0 - level.stretch.trough;
        // Counts are too coarse to divide by while little is used.
        let implied = self.counted / (used + 0.05);
        let may_fit = self.sent <= UNEVEN * configured;
        let least = match level.dry_for {
            // What was sent in the last window's length spans two of the server's.
            Some(_) if may_fit && level.window < SHORT_WINDOW => implied,
            // A bucket that has refilled shows little use, however much was sent.
            None if may_fit => self.sent.max(implied.min(configured)),
            _ => self.sent.max(implied),
        };
        if configured > 8.0 * self.projected.max((self.counted + cost) / used) {
            let part = least.max(self.projected).max(cost);
            return (part, part);
        }
        let part = configured.min(2.0 * (self.projected + cost) / used).max(least);
        (part, configured.max(part))
    }
}

/// The part of the limit to leave free.
fn reserve(misses: f64, due: f64, setting: Setting) -> f64 {
    let request = setting.cost / setting.instances.sqrt() / due;
    (RESERVE + RESERVE_REQUESTS * request).min(LARGEST_RESERVE)
        + (MISS_REQUESTS * misses * request).min(MOST_WARY)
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
