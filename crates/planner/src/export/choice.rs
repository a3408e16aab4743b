//! Which lane is exported.

use std::time::Duration;

use quotapace_core::{ControllerKind, Options};
use quotapace_sim::{Entrant, Mode};

use super::Format;
use crate::{Setup, Standings};

pub(super) struct Choice {
    pub options: Options,
    pub lane: &'static str,
    pub label: String,
}

pub(super) fn choose(setup: &Setup, standings: Option<&Standings>, format: Format) -> Choice {
    let fits = |controller| format != Format::CSharp || controller != ControllerKind::Learner;
    let best = |eligible: &dyn Fn(&Entrant) -> bool| {
        let standings = standings?;
        let win =
            standings.best_of(|entrant| eligible(entrant) && fits(entrant.options.controller));
        win.map(|win| *standings.entrant(win.lane))
    };
    let winner = standings.and_then(|it| Some(it.entrant(it.winner()?.lane)));
    if setup.exports_winner
        && let Some(entrant) = best(&|entrant| entrant.mode.has_limiter())
    {
        let why = match winner {
            Some(winner) if *winner == entrant => "the winner of the race",
            Some(winner) if !winner.mode.has_limiter() => "the best of the limiters in the race",
            _ => "the best lane that .NET has. It lacks the Learner, which won",
        };
        return of_lane(setup, &entrant, why);
    }
    if fits(setup.controller) {
        let own_lane = own(setup, "").lane;
        let why = match (setup.exports_winner, standings, winner) {
            (false, _, Some(winner)) if winner.key() != own_lane => {
                format!("as you chose. “{}” won the race", winner.title())
            }
            (false, ..) => "as you chose".into(),
            (true, Some(_), _) => "since no lane won".into(),
            (true, None, _) => "until the race has a winner".into(),
        };
        return own(setup, &why);
    }
    let stand_in = best(&|entrant| matches!(entrant.mode, Mode::Adaptive(_)) && !entrant.yours);
    let controller = stand_in.map_or(ControllerKind::Aimd, |entrant| entrant.options.controller);
    let mode = Mode::Adaptive(controller);
    // Options that suit the Learner may not suit .NET.
    let theirs = Some(setup.options_as(controller)).filter(|options| options.validate().is_ok());
    let yours = match theirs {
        _ if !setup.has_own_lane() => "",
        Some(_) => " with your options, which was not raced",
        None => " without your options, which do not suit it",
    };
    Choice {
        options: theirs.unwrap_or_else(|| setup.standard_options(controller)),
        lane: mode.key(),
        label: format!(
            "This is {}{yours}. .NET lacks the Learner, and this is the best controller that it has.",
            mode.title()
        ),
    }
}

pub(super) fn own(setup: &Setup, why: &str) -> Choice {
    let entrant = Entrant { yours: setup.has_own_lane(), ..Entrant::yours(setup.options()) };
    of_lane(setup, &entrant, why)
}

/// The options come from the setup, which may be an edit ahead of the standings.
fn of_lane(setup: &Setup, entrant: &Entrant, why: &str) -> Choice {
    let base = setup.standard_options(entrant.mode.controller());
    let options = match entrant.mode {
        _ if entrant.yours => setup.options(),
        Mode::Adaptive(_) => base,
        Mode::Fixed | Mode::NoLimiter | Mode::SdkRetries => Options {
            min_units_per_minute: base.initial_units_per_minute,
            max_units_per_minute: base.initial_units_per_minute,
            max_pause: Duration::ZERO,
            ..base
        },
    };
    Choice {
        options, lane: entrant.key(), label: format!("This is “{}”, {why}.", entrant.title())
    }
}
