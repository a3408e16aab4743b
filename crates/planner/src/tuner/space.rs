//! The options that the tuner may choose from, and how it moves among them.

use std::time::Duration;

use quotapace_core::options::Field;
use quotapace_core::{Aimd, ControllerKind, Cubic, Options};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Goal;
use crate::Setup;

/// The options that state facts of the user's API or service, which no search may change.
pub const UNTUNED: [&str; 4] = ["MaxWait", "MaxRequestUnits", "Limits", "Reserve"];
/// How far the first variations reach, and how each generation narrows that.
const FIRST_REACH: f64 = 0.35;
const NARROWING: f64 = 0.86;

const STEADY_LEVELS: [f64; 3] = [0.5, 0.2, 0.04];

/// A position from 0 to 1 for each knob that [`Space::options_at`] reads.
pub(super) type Point = [f64; 9];

/// Options to race, and the point that they came from if there is one.
pub(super) type Draft = (Option<Point>, Options);

pub(super) struct Space {
    defaults: Options,
    /// The user's options under each controller.
    yours: Vec<Options>,
    quota: f64,
    window: f64,
    /// The queue that one instance clears within the goal's wait, if it has one.
    queue_for_goal: Option<f64>,
    seed: u64,
}

impl Space {
    pub fn new(setup: &Setup, goal: &Goal) -> Self {
        let scenario = &setup.scenario;
        let base =
            Options { instance_count: scenario.count_in_settings(), ..scenario.base_options() };
        let valid_or =
            |options: Options, other| if options.validate().is_ok() { options } else { other };
        let theirs = |controller| Options { enabled: true, ..setup.options_as(controller) };
        // What is never tuned stays the user's, even if the defaults win. Where the default rates
        // do not go with that, the user's own are the bar to clear.
        let own = theirs(base.controller);
        let defaults = valid_or(with_untuned_of(&own, base), valid_or(own, base));
        let yours = (ControllerKind::ALL.iter())
            .map(|&controller| valid_or(theirs(controller), Options { controller, ..defaults }));
        let per_sec = scenario.quota / 60.0 / scenario.mean_cost() / f64::from(scenario.instances);
        Self {
            defaults,
            yours: yours.collect(),
            quota: scenario.quota,
            window: scenario.api.window,
            queue_for_goal: goal.max_wait_s.map(|secs| secs * per_sec),
            seed: scenario.seed,
        }
    }

    /// The defaults, and then the user's options under each controller.
    pub fn known_options(&self, goal: &Goal) -> Vec<Options> {
        let yours = goal.controllers().map(|controller| self.yours[controller as usize]);
        let others = yours.filter(|options| *options != self.defaults);
        [self.defaults].into_iter().chain(others).collect()
    }

    /// Points near `parents`, which come best first, or from all over the space if there are none.
    pub fn drafts(
        &self,
        controller: ControllerKind,
        parents: &[Point],
        generation: u32,
        count: usize,
    ) -> Vec<Draft> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream((1 + controller as u64) << 32 | u64::from(generation));
        let reach = FIRST_REACH * libm::pow(NARROWING, f64::from(generation));
        let draft = |index: usize| {
            // The better parents get more children.
            let point = match parents.get(index * index * parents.len() / (count * count)) {
                None if index < STEADY_LEVELS.len() => steady(STEADY_LEVELS[index]),
                None => std::array::from_fn(|_| rng.random()),
                Some(parent) => parent.map(|knob| {
                    let step = rng.random::<f64>() - rng.random::<f64>();
                    (knob + reach * step).clamp(0.0, 1.0)
                }),
            };
            self.draft(controller, point)
        };
        (0..count).map(draft).collect()
    }

    /// Where the core refuses a point's options, the user's stand in.
    fn draft(&self, controller: ControllerKind, point: Point) -> Draft {
        let options = self.options_at(controller, point);
        match options.validate() {
            Ok(()) => (Some(point), options),
            Err(_) => (None, self.yours[controller as usize]),
        }
    }

    fn options_at(&self, controller: ControllerKind, point: Point) -> Options {
        let [ceiling, start, burst, queue, cooldown, pause, cut, growth, interval] = point;
        let max = rounded(self.quota * 1.1 * near_one(ceiling), 3);
        let mut options = Options {
            max_units_per_minute: max,
            initial_units_per_minute: rounded(self.quota * near_one(start), 3).min(max),
            ..self.yours[controller as usize]
        };
        if let Some(min) = options.min_units_per_minute() {
            options.min_units_per_minute = min.min(rounded(max / 4.0, 2));
        }
        if let Some(requests) = self.queue_for_goal {
            options.queue_limit = rounded(requests * between(0.2, 1.5, queue), 2).min(1e4) as u32;
        }
        if controller == ControllerKind::Learner {
            return options;
        }
        options.burst = secs(between(0.005, 0.5, burst) * self.window.min(120.0));
        options.decrease_cooldown = secs(between(1.0, 60.0, cooldown));
        options.max_pause = secs(between(5.0, 90.0, pause)).min(options.max_wait);
        let factor = libm::round(100.0 - between(2.0, 50.0, cut)) / 100.0;
        if controller == ControllerKind::Aimd {
            let increase_interval = secs(between(1.0, 30.0, interval));
            let step = self.quota * between(2e-4, 2e-2, growth) * increase_interval.as_secs_f64();
            let increase_step = rounded(step, 2);
            options.aimd = Aimd { decrease_factor: factor, increase_step, increase_interval };
        } else {
            let scale_constant = rounded(self.quota * between(1e-10, 1e-4, growth), 2);
            options.cubic = Cubic { beta: factor, scale_constant };
        }
        options
    }
}

fn with_untuned_of(own: &Options, mut options: Options) -> Options {
    for field in UNTUNED.into_iter().filter_map(Field::named) {
        let text = field.get(own).to_string();
        field.set(&mut options, &text).expect("an option reads back its own text");
    }
    options
}

/// From a quarter to nearly two. Rates near the quota are the likeliest, so they get most of the
/// knob's travel.
fn near_one(knob: f64) -> f64 {
    let off_centre = 2.0 * knob - 1.0;
    1.0 + 0.15 * off_centre + 0.6 * libm::pow(off_centre, 5.0)
}

/// Starts at `level` and holds it: a long pause, a shallow cut and a slow climb. That suits a
/// quota which is roughly known, and chance seldom gets so many knobs right at once.
fn steady(level: f64) -> Point {
    [level, level, 0.5, 0.6, 0.5, 0.8, 0.2, 0.2, 0.5]
}

/// From `low` to `high` on a logarithmic scale.
fn between(low: f64, high: f64, knob: f64) -> f64 {
    low * libm::pow(high / low, knob)
}

/// To a few significant digits, as a person would write it in a settings file.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().expect("a formatted number reads back")
}

fn secs(secs: f64) -> Duration {
    Duration::from_millis(libm::round(rounded(secs, 2) * 1000.0).max(1.0) as u64)
}
