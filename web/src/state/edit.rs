//! What an edit of one control means for the others. Whatever else it changes, it says.

use quotapace_core::ControllerKind;
use quotapace_planner::{Case, Edit, Key};
use quotapace_sim::scenario::{PARAMS, Param, Story};
use quotapace_sim::{Mode, Scenario};

use super::{Entry, Model};

impl Model {
    /// Applies it, and gives what to tell the user.
    pub(super) fn enter(&mut self, Entry { key, text, is_dragged, .. }: Entry) -> Option<String> {
        self.dragged.retain(|&other| other != key);
        self.dragged.extend(is_dragged.then_some(key));
        let is_same = self.form.refusal(key).is_none() && self.form.setup().get(key) == text;
        match key.name() {
            "preset" | "story" if is_same => None,
            "preset" => self.pick_provider((key, text)),
            "story" => self.pick_story((key, text)),
            _ => {
                self.settle_controller(key);
                self.form.edit(vec![(key, text)]);
                None
            }
        }
    }

    /// The controller that the options' card shows: the export's, until the user has their own.
    pub fn shown_controller(&self) -> ControllerKind {
        let setup = self.form.setup();
        let of_winner = || self.export(self.export_format).options.controller;
        if setup.is_undecided() { of_winner() } else { setup.controller }
    }

    /// A first option applies to the controller on show, and a live limiter becomes that one.
    fn settle_controller(&mut self, key: Key) {
        let is_own = matches!(key.name(), "Controller" | "InstanceCount");
        if !matches!(key, Key::Option(_)) || is_own || !self.form.setup().is_undecided() {
            return;
        }
        let shown = self.shown_controller();
        // Whatever is wrong with that shows as the error of the option.
        _ = self.form.adjust(|setup| {
            setup.controller = shown;
            if let Mode::Adaptive(live) = &mut setup.mode {
                *live = shown;
            }
        });
    }

    /// What the user typed is a fact about their API, and stays. Where a slider was left is not,
    /// and neither is what a case has set.
    fn pick_provider(&mut self, provider: Edit) -> Option<String> {
        let before = self.form.setup().clone();
        let case = Case::of(&before.scenario);
        if case.is_some() {
            self.form.adjust(|setup| setup.scenario = Scenario::default()).ok()?;
        }
        let mut bare = self.form.setup().clone();
        bare.set(provider.0, &provider.1).ok()?;
        let unedited = case.map_or_else(|| before.scenario.unedited(), Case::world);
        let is_at_stake = |param: &&Param| {
            let theirs = param.get(&before.scenario);
            theirs != param.get(&unedited) && theirs != param.get(&bare.scenario)
        };
        let (replaced, kept): (Vec<_>, Vec<_>) = (PARAMS.iter().filter(is_at_stake))
            .partition(|&param| self.dragged.contains(&Key::Param(param)));
        let theirs = kept.iter().map(|&param| (Key::Param(param), param.get(&before.scenario)));
        self.form.edit([provider].into_iter().chain(theirs).collect());

        let kept = kept.iter().map(|param| {
            let (theirs, usual) = (param.get(&before.scenario), param.get(&bare.scenario));
            format!("{} stays {theirs}, as you set it; the preset has {usual}.", param.label)
        });
        let replaced = replaced.iter().map(|param| format!("{} is now the preset’s.", param.label));
        Some(kept.chain(replaced).collect::<Vec<_>>().join(" ")).filter(|news| !news.is_empty())
    }

    /// Going back to a story whose events were copied out for editing must not double them.
    fn pick_story(&mut self, story: Edit) -> Option<String> {
        let was_free = self.form.setup().scenario.story == Story::Free;
        self.form.edit(vec![story]);
        let scenario = &self.form.setup().scenario;
        let copies = scenario.story.events();
        if !was_free || copies.is_empty() || !scenario.events.starts_with(&copies) {
            return None;
        }
        self.form.adjust(|setup| drop(setup.scenario.events.drain(..copies.len()))).ok()?;
        Some("The story has its own events back, so your copies of them are gone.".into())
    }
}
