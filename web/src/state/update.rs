//! What each message does to the model.

use quotapace_core::{ControllerKind, OptionError};
use quotapace_planner::export::Format;
use quotapace_planner::{Key, Setup, link, table};
use quotapace_sim::figures::clock;

use super::{Effect, Form, Model, Msg, Text, Toast, import};

const LOG_WAS_LOST: &str = "A reload cannot keep your request log, so the traffic is random again. \
                            Open the log once more under “My traffic”.";

impl Model {
    pub fn update(&mut self, message: Msg) -> Option<Effect> {
        let effect = self.apply(message).unwrap_or_else(|error| {
            self.say(format!("Nothing changed: {error}."));
            None
        });
        self.follow_form();
        effect
    }

    /// Brings the race and the live run in line with the form.
    pub(super) fn follow_form(&mut self) {
        self.race.follow(self.form.setup());
        let left_behind = match self.live.follow(self.form.setup()) {
            0 => None,
            1 => Some("the change".into()),
            count => Some(format!("the {count} changes")),
        };
        if let Some(changes) = left_behind {
            let earlier = self.toast.take_if(|toast| toast.is_new()).map(|toast| toast.text + " ");
            let news =
                format!("The live run started again, without {changes} that you made in it.");
            self.say(earlier.unwrap_or_default() + &news);
        }
        self.revision += 1;
    }

    fn apply(&mut self, message: Msg) -> Result<Option<Effect>, OptionError> {
        match message {
            Msg::Enter(entry) => {
                let (key, is_live) = (entry.key, entry.is_live);
                let news = self.enter(entry);
                if is_live && self.form.refusal(key).is_none() {
                    self.live.slide(key, self.form.setup());
                }
                // The modes are buttons, with no place for an error.
                let refused = self.form.take_refusal(Key::Mode);
                self.tell(refused.map(|cause| format!("Nothing changed: {cause}.")).or(news));
            }
            Msg::ResetOption(key) => self.form.reset_option(key)?,
            Msg::ResetOptions => {
                let count = |form: &Form| form.setup().options().instance_count;
                let before = count(&self.form);
                self.form.reset_options()?;
                if count(&self.form) != before {
                    self.say(format!(
                        "The instance count is {} again, in the race too.",
                        count(&self.form)
                    ));
                }
                return Ok(Some(Effect::Focus("#options select")));
            }
            Msg::OpenLink(link) => self.open_link(&link),
            Msg::LogWasLost => self.link_problems.push(LOG_WAS_LOST.into()),
            Msg::DismissLinkProblems => self.link_problems.clear(),
            Msg::CopyLink => return Ok(Some(copy_link(self.form.setup()))),
            Msg::CopyLiveLink => {
                return Ok(Some(copy_link(&self.live.as_setup(self.form.setup())?)));
            }
            Msg::RunRace if !self.reduced_motion => {
                self.race.start_replay();
                return Ok(Some(Effect::BringIntoView("#race .arena")));
            }
            Msg::RunRace | Msg::ShowResult => {
                self.race.end_replay();
                return Ok(Some(Effect::Reveal("#result")));
            }
            Msg::WatchWinner => {
                let winner =
                    self.standings().and_then(|it| Some(it.entrant(it.winner()?.lane).mode));
                self.form.adjust(|setup| setup.mode = winner.unwrap_or(setup.mode))?;
                return Ok(Some(Effect::Reveal("#live")));
            }
            Msg::Spread(wanted) => self.spread.wanted = wanted,
            Msg::SaveResults => return Ok(self.standings().map(table::csv).map(Effect::SaveCsv)),
            Msg::TogglePlay => self.live.playing = !self.live.playing,
            Msg::ResetLive => self.live.restart(self.form.setup()),
            Msg::QuotaDrop => {
                self.live.drop_quota();
                self.say("The quota is halved for the next 60 simulated seconds.".into());
            }
            Msg::Speed(speed) => self.live.speed = speed,
            Msg::SelectMark(id) => self.live.selected_mark = id,
            Msg::KeepChanges => {
                self.keep_changes()?;
                return Ok(Some(Effect::Focus("#play")));
            }
            Msg::Events(message) => {
                let news = self.events.update(message, &mut self.form)?;
                self.tell(news);
            }
            Msg::Trace(message) => {
                let news = self.trace.update(message, &mut self.form);
                self.tell(news);
            }
            Msg::SetGoal(goal) => self.tuner.set_goal(&goal),
            Msg::Tune(goal) => {
                return Ok(self.tuner.start(self.form.setup(), &goal).map(Effect::Search));
            }
            Msg::TunerNews(news) => self.tuner.hear(news),
            Msg::CancelTuner => self.tuner.cancel(),
            Msg::ApplyPick => {
                let Some(outcome) = self.tuner.outcome() else { return Ok(None) };
                self.form.adjust(|setup| setup.adopt(outcome.pick.options))?;
                self.say("Applied. The race, the live run and the export now use the pick.".into());
            }
            Msg::ExportFormat(format) => self.export_format = format,
            Msg::ExportWinner => {
                self.form.adjust(|setup| setup.exports_winner = true)?;
                return Ok(Some(Effect::Focus("#copy-export")));
            }
            Msg::CopyExport => return Ok(Some(Effect::CopyExport)),
            Msg::Import(json) => {
                let name = self.form.setup().name.clone();
                return Ok(Some(Effect::Read(Text::Settings { json, name })));
            }
            Msg::Imported(limiter) => self.import_report = import::import(&mut self.form, limiter),
            Msg::Explain { text, provider } => {
                return Ok(Some(Effect::Read(Text::Response { text, provider })));
            }
            Msg::Explained(explained) => self.explained = explained,
            Msg::SaveChart(chart) => return Ok(Some(Effect::SaveChart(chart))),
            Msg::Toast(text) => self.say(text),
            Msg::Refresh => {}
        }
        Ok(None)
    }

    /// An address with no fragment is the defaults, which is where "back" leads in the end.
    fn open_link(&mut self, link: &str) {
        let defaults = || link::Opened { setup: Setup::default(), problems: Vec::new() };
        match if link.is_empty() { Ok(defaults()) } else { link::read(link) } {
            Ok(mut opened) => {
                if self.trace.carry_over(self.form.setup(), &mut opened.setup) {
                    self.say(
                        "This link runs without your request log. Back brings it back.".into(),
                    );
                }
                // Such a link may well come from the .NET library's simulator.
                if !opened.setup.exports_winner
                    && opened.setup.controller != ControllerKind::Learner
                {
                    self.export_format = Format::Json;
                }
                self.live.restart(&opened.setup);
                self.form.replace(opened.setup);
                (self.link_problems, self.events) = (opened.problems, Default::default());
                self.dragged.clear();
            }
            Err(error) => self.link_problems = vec![format!("Nothing was opened: {error}.")],
        }
    }

    fn keep_changes(&mut self) -> Result<(), OptionError> {
        let kept = self.live.as_setup(self.form.setup())?;
        let length = kept
            .scenario
            .length
            .filter(|_| kept.scenario.length != self.form.setup().scenario.length);
        let longer = length.map(|secs| format!(" Length is now {}.", clock(secs.into())));
        self.live.restart(&kept);
        self.form.adjust(|setup| *setup = kept)?;
        self.say(format!(
            "Kept under “My story”, and playing from the start.{}",
            longer.unwrap_or_default()
        ));
        Ok(())
    }

    fn say(&mut self, text: String) {
        self.toast = Some(Toast::new(text));
    }

    fn tell(&mut self, news: Option<String>) {
        news.into_iter().for_each(|text| self.say(text));
    }
}

fn copy_link(setup: &Setup) -> Effect {
    let done = match setup.scenario.trace {
        Some(_) => "The link is on the clipboard. It does not carry your request log.",
        None => "The link is on the clipboard.",
    };
    Effect::CopyLink { fragment: link::write(setup), done }
}
