//! Which limiter a model's calls go to.

/// The limiters, of type `L`, of the models that are called through one limiter.
///
/// The first model has that limiter itself, so a program with one model has one limiter.
#[derive(Clone, Debug)]
pub struct Models<L> {
    first: Option<String>,
    others: Vec<(String, L)>,
}

impl<L> Default for Models<L> {
    fn default() -> Self {
        Self { first: None, others: Vec::new() }
    }
}

impl<L> Models<L> {
    /// How many models are kept apart. Any more share the first one's limiter.
    pub const MOST: usize = 64;

    /// The model's own limiter, which `make` makes on first use. `None` stands for the first one's.
    pub fn get(&mut self, model: &str, make: impl FnOnce() -> L) -> Option<&L> {
        if self.first.get_or_insert_with(|| model.into()) == model {
            return None;
        }
        let known = self.others.iter().position(|(name, _)| name == model);
        let place = known.unwrap_or(self.others.len());
        if known.is_none() && place + 1 < Self::MOST {
            self.others.push((model.into(), make()));
        }
        self.others.get(place).map(|(_, limiter)| limiter)
    }

    /// The models after the first, with their limiters.
    pub fn others(&self) -> impl Iterator<Item = (&str, &L)> {
        self.others.iter().map(|(model, limiter)| (model.as_str(), limiter))
    }
}
