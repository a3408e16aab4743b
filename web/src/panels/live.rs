//! The live run's transport and figures, around its mechanism and chart.

use quotapace_core::Time;
use quotapace_planner::Key;
use quotapace_sim::Mode;
use quotapace_sim::figures::{clock, grouped, seconds};

use super::Drawn;
use super::limits::Limits;
use super::live_chart::LiveChart;
use super::mechanism::Mechanism;
use super::segments::Segments;
use crate::browser::{El, Inbox, Look};
use crate::state::{Entry, LiveState, Model, Msg, SPEEDS};

/// Off screen it is only kept from going stale, for printing and for screen readers.
const OFF_SCREEN_EVERY_MS: f64 = 1000.0;

pub struct LivePanel {
    root: El,
    modes: Segments<Mode>,
    speeds: Segments<u32>,
    play: El,
    keep: El,
    clock: El,
    figures: [El; 6],
    mechanism: Mechanism,
    chart: LiveChart,
    limits: Limits,
    done: El,
    drawn_controls: Drawn<u64>,
    drawn: Drawn<(Time, u64, Look)>,
    drawn_at_ms: f64,
}

impl LivePanel {
    pub fn new(inbox: &Inbox) -> Self {
        let choose = |mode: Mode| {
            Msg::Enter(Entry {
                key: Key::Mode,
                text: mode.key().into(),
                is_dragged: false,
                is_live: true,
            })
        };
        let modes = Segments::new("#modes", Mode::all(), |mode| mode.title().into(), choose, inbox);
        modes.labels().for_each(|(mode, label)| label.set_attr("data-lane", mode.key()));
        let figures = ["used", "rate", "throttled", "queued", "wait", "lost"];
        Self {
            root: El::get("#live"),
            modes,
            speeds: Segments::new(
                "#speeds",
                SPEEDS,
                |speed| format!("{speed}×"),
                Msg::Speed,
                inbox,
            ),
            play: El::get("#play"),
            keep: El::get("#keep"),
            clock: El::get("#live-clock"),
            figures: figures.map(|name| El::get(&format!("#figure-{name}"))),
            mechanism: Mechanism::new(),
            chart: LiveChart::new(inbox),
            limits: Limits::new(),
            done: El::get("#live-done"),
            drawn_controls: Drawn::default(),
            drawn: Drawn::default(),
            drawn_at_ms: f64::MIN,
        }
    }

    pub fn render(&mut self, model: &Model, look: &Look, now_ms: f64) {
        let live = &model.live;
        if self.drawn_controls.differs(model.revision) {
            self.render_controls(live);
            let setup = model.form.setup();
            for &(mode, ref label) in self.modes.labels() {
                label.show(mode == setup.mode || setup.scenario.modes().any(|it| it == mode));
            }
            let limits = live.run.entrant().mode.has_limiter();
            self.root
                .find("#live-yours")
                .show(limits && setup.has_own_lane() && setup.live_options().is_some());
        }
        let due = now_ms >= self.drawn_at_ms + OFF_SCREEN_EVERY_MS || live.is_in_view;
        if due && self.drawn.differs((live.run.now(), model.revision, *look)) {
            self.drawn_at_ms = now_ms;
            self.limits.draw(&live.run, look);
            self.chart.render(live, look);
            self.limits.render(&live.run);
            self.mechanism.render(&live.run);
            self.render_figures(live);
        }
    }

    fn render_controls(&self, live: &LiveState) {
        let mode = live.run.entrant().mode;
        self.root.set_attr("data-lane", mode.key());
        self.root.set_class("playing", live.playing);
        self.modes.select(mode);
        self.speeds.select(live.speed);
        self.play.set_text(if live.playing { "Pause" } else { "Play" });
        let changes = match live.run.interventions().len() {
            0 => return self.keep.show(false),
            1 => "1 change".into(),
            count => format!("{count} changes"),
        };
        self.keep.show(true);
        let offer =
            format!("You made {changes} during this run. Keep it all, and the race meets it too.");
        self.keep.find("p").set_text(&offer);
    }

    fn render_figures(&self, live: &LiveState) {
        let figures = live.run.figures();
        let texts = [
            grouped(figures.used),
            figures.rate.map_or("no limit".into(), grouped),
            grouped(figures.throttled as f64),
            grouped(figures.queued as f64),
            seconds(figures.p95_wait_s),
            grouped(figures.lost as f64),
        ];
        self.figures.iter().zip(texts).for_each(|(element, text)| element.set_text(&text));
        self.done.show(live.run.is_done());
        self.clock.set_text(&clock(live.run.now().as_secs_f64()));
    }
}
