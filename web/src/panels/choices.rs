//! The providers above the race, and the named cases.

use quotapace_planner::{CASES, Case, Key};
use quotapace_sim::scenario::Preset;

use super::Drawn;
use super::segments::Segments;
use crate::browser::{El, Inbox};
use crate::state::{Entry, Model, Msg};

/// A preset, with its key and its title.
type Provider = (Preset, &'static str, &'static str);

pub struct Choices {
    providers: Segments<Provider>,
    links: Vec<El>,
    case: El,
    model_link: El,
    drawn: Drawn<Preset>,
}

impl Choices {
    pub fn new(inbox: &Inbox) -> Self {
        let pick = |(_, text, _): Provider| {
            let key = Key::named("preset").expect("it is a parameter");
            Msg::Enter(Entry { key, text: text.into(), is_dragged: false, is_live: false })
        };
        let link = |case: &Case| {
            let link = El::get("#cases ul").add(El::new("li")).add_text("a", case.title);
            link.set_attr("href", &case.link());
            link
        };
        let providers = Preset::CHOICES.iter().copied();
        Self {
            providers: Segments::new("#providers", providers, |it| it.2.into(), pick, inbox),
            links: CASES.iter().map(link).collect(),
            case: El::get("#case"),
            model_link: El::get("#model-link"),
            drawn: Drawn::default(),
        }
    }

    pub fn render(&mut self, model: &Model) {
        let scenario = &model.form.setup().scenario;
        let (provider, tab) = (self.providers.labels())
            .find(|(provider, _)| provider.0 == scenario.preset)
            .expect("every preset is a choice");
        self.providers.select(*provider);
        self.model_link.set_text(&format!("How {} is modelled", provider.2));
        self.model_link.show(scenario.preset.published().is_some());
        // On a phone, a link's provider may lie beyond the edge.
        if scenario.preset != Preset::Generic && self.drawn.differs(scenario.preset) {
            El::get(".providers").set_scroll_left(tab.offset_left() - tab.offset_width());
        }
        let open = Case::of(scenario);
        for (link, case) in self.links.iter().zip(&CASES) {
            link.set_attr("aria-current", if open == Some(case) { "true" } else { "false" });
        }
        self.case.show(open.is_some());
        if let Some(case) = open {
            self.case.find("b").set_text(&format!("{}.", case.title));
            self.case.find("span").set_text(case.guide);
        }
    }
}
