//! The race again on further seeds, in the time that frames have to spare.

use quotapace_sim::{Race, Results};

use super::Finished;

pub const SPREAD_SEEDS: usize = 21;

#[derive(Default)]
pub struct SpreadState {
    pub wanted: bool,
    /// The number of the race that these belong to.
    of_race: Option<u64>,
    races: Vec<Vec<Results>>,
    running: Option<Race>,
}

impl SpreadState {
    pub fn tick(&mut self, finished: &Finished, has_time: &dyn Fn() -> bool) {
        if self.of_race.replace(finished.number) != Some(finished.number) {
            (self.races, self.running) = (vec![finished.results.clone()], None);
        }
        while self.wanted && self.races.len() < SPREAD_SEEDS {
            let (entry, step) = (&finished.entry, self.races.len() as u64);
            let race = self
                .running
                .get_or_insert_with(|| Race::new(&entry.scenario.reseeded(step), &entry.entrants));
            race.step();
            self.races
                .extend(self.running.take_if(|race| race.is_finished()).map(|race| race.results()));
            if !has_time() {
                break;
            }
        }
    }

    /// How many seeds are done, while there are more to do.
    pub fn progress(&self) -> Option<usize> {
        Some(self.races.len()).filter(|&done| self.wanted && done < SPREAD_SEEDS)
    }

    /// What the table shows: every seed's results once they are all there, else the race's own.
    pub fn races(&self) -> &[Vec<Results>] {
        let complete = self.wanted && self.progress().is_none();
        if complete { &self.races } else { &self.races[..self.races.len().min(1)] }
    }
}
