use std::fmt;
use std::str::FromStr;

use crate::random::DRAWS;
use crate::request::MAX_COST;

const MAX_KINDS: usize = 16;

/// The costs of requests with their weights, written `1:6,2:3,5:1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Costs(Vec<(u32, f64)>);

impl Default for Costs {
    fn default() -> Self {
        Self(vec![(1, 6.0), (2, 3.0), (5, 1.0)])
    }
}

impl Costs {
    /// The mean cost of a request.
    pub fn mean(&self) -> f64 {
        self.chances().map(|(cost, chance)| f64::from(cost) * chance).sum()
    }

    /// The cost of the dearest request.
    pub fn largest(&self) -> u32 {
        self.0.iter().map(|&(cost, _)| cost).max().unwrap_or(1)
    }

    /// Each cost with its chance.
    pub(crate) fn chances(&self) -> impl Iterator<Item = (u32, f64)> {
        let total: f64 = self.0.iter().map(|(_, weight)| weight).sum();
        self.0.iter().map(move |&(cost, weight)| (cost, weight / total))
    }

    pub(crate) fn picker(&self) -> CostPicker {
        let (costs, mut chances): (Vec<_>, Vec<_>) = self.chances().unzip();
        chances.pop();
        let bounds = chances.iter().scan(0.0, |sum, chance| {
            *sum += chance;
            Some((*sum * DRAWS) as u32)
        });
        CostPicker { unscaled: costs.clone(), costs, bounds: bounds.collect() }
    }
}

/// Turns random draws into costs.
pub(crate) struct CostPicker {
    unscaled: Vec<u32>,
    costs: Vec<u32>,
    /// The draws at which each cost but the last gives way to the next.
    bounds: Vec<u32>,
}

impl CostPicker {
    /// From now on, each cost is `factor` times the scenario's.
    pub fn scale(&mut self, factor: f64) {
        for (cost, &unscaled) in self.costs.iter_mut().zip(&self.unscaled) {
            *cost = ((f64::from(unscaled) * factor) as u32).min(MAX_COST);
        }
    }

    #[inline]
    pub fn pick(&self, draw: u32) -> u32 {
        // Counted without a branch, which the processor could not predict.
        self.costs[self.bounds.iter().filter(|&&bound| draw >= bound).count()]
    }
}

impl FromStr for Costs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kind = |text: &str| {
            let (cost, weight) = text.split_once(':').unwrap_or((text, "1"));
            let (cost, weight) = (cost.trim().parse().ok()?, weight.trim().parse().ok()?);
            ((1..=MAX_COST).contains(&cost) && weight > 0.0 && weight <= 1e9)
                .then_some((cost, weight))
        };
        let kinds: Option<Vec<_>> = text.split(',').map(kind).collect();
        kinds.filter(|kinds| kinds.len() <= MAX_KINDS).map(Self).ok_or_else(|| {
            format!("up to {MAX_KINDS} of cost:weight, as in 1:6,2:3,5:1, with costs from 1 to {MAX_COST}")
        })
    }
}

impl fmt::Display for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> =
            self.0.iter().map(|(cost, weight)| format!("{cost}:{weight}")).collect();
        f.write_str(&kinds.join(","))
    }
}
