//! The models that compete to explain the blocks, by Bayes' rule. Each has a seat for each unit.

use super::super::lesson::taught;
use super::super::{DEAR_WAIT, HANDFUL, MINUTE, REQUESTS, SAME, UNITS};
use super::block::Block;
use super::evidence::{Evidence, Spell};
use super::model::{Model, NOISE, Reading, density};
use crate::Counting;

/// The windows that people choose, in seconds.
const ROUND_WINDOWS: [f32; 9] = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0];
/// These stand for those between them, and for buckets that hold only a call or a few.
const ODD_WINDOWS: [f32; 14] =
    [3.0, 4.0, 7.0, 12.0, 20.0, 25.0, 36.0, 43.0, 51.0, 68.0, 78.0, 90.0, 104.0, 180.0];
const TINY_BUCKETS: [f32; 4] = [0.004, 0.016, 0.06, 0.25];
/// The chance that a block is of another quota than the last one was.
const CHANGE: f64 = 0.04;
/// The chance that it came of the room shrinking, as it does when other clients take more.
const SHRINK: f64 = 0.15;
/// The chance that the rate to try is no less than the true one: as a rule, and where a miss is
/// dear or has just happened. Too high a rate is soon corrected by a block, and too low a one is not.
const HOPE: [f64; 2] = [0.8, 0.6];

/// What a model has made of the blocks so far.
#[derive(Clone, Copy, Default)]
struct Seat {
    rate: f32,
    /// The part by which that may be off.
    error: f32,
    /// The chance that this is how the API counts.
    odds: f32,
}

taught!(Seat { rate, error, odds });

/// It has no seats until the first block.
#[derive(Clone, Default)]
pub(super) struct Panel {
    seats: Vec<[Seat; 2]>,
    /// The last block that it weighed.
    pub last: Spell,
}

taught!(Panel { seats, last });

/// What the panel makes of a block.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// The unit that the limit is taken to count, and whether the other may be that too.
    pub blamed: usize,
    pub is_doubtful: bool,
    /// The rate to try, and the likeliest model that allows about that.
    pub rate: f64,
    pub model: Model,
    /// How much more than that rate it expects there to be, as a part of it.
    pub upside: f64,
    /// The seconds that a breach is expected to cost, if it likely costs any.
    pub fee: f64,
}

impl Panel {
    /// The panel after one more `block`, as each unit has `seen` it.
    pub fn weigh(&self, seen: &[Evidence; 2], block: &Block, is_surprise: bool) -> (Self, Verdict) {
        let (mut readings, mut whole, mut fee) = (Vec::new(), f64::MIN_POSITIVE, 0.0);
        let (mut weighed, mut read) = (Vec::new(), Vec::new());
        // Where every call costs one unit, both units see the same.
        let is_same = seen[UNITS].since(f64::MIN) == seen[REQUESTS].since(f64::MIN);
        for (index, (model, first_odds)) in models().enumerate() {
            let old = self.seats.get(index).copied().unwrap_or_default();
            weighed.push([REQUESTS, UNITS].map(|unit| {
                if unit == REQUESTS || !is_same {
                    read.clear();
                    model.read(&seen[unit], &mut read);
                }
                readings.clone_from(&read);
                readings
                    .iter_mut()
                    .for_each(|it| old[unit].follow(it, first_odds / 2.0, seen[unit].calls));
                fee += readings.iter().map(|it| it.chance * it.fee).sum::<f64>();
                let (seat, chance) = Seat::of(&mut readings);
                whole += chance;
                (seat, chance)
            }));
        }
        let share = |(seat, chance): (Seat, f64)| Seat { odds: (chance / whole) as f32, ..seat };
        let panel = Self {
            seats: weighed.into_iter().map(|pair| pair.map(share)).collect(),
            last: Spell { began: block.began, refused: block.refused },
        };
        // A wait that came as a surprise is no price of a test, unless it always comes.
        let is_price = fee / whole > block.lasted() / 2.0 && (block.is_vague() || !is_surprise);
        let fee = if is_price { fee / whole } else { 0.0 };
        let verdict = panel.verdict(is_surprise, fee);
        (panel, verdict)
    }

    pub fn rescale(&mut self, factor: f64) {
        self.seats.as_flattened_mut().iter_mut().for_each(|seat| seat.rate *= factor as f32);
    }

    fn verdict(&self, is_surprise: bool, fee: f64) -> Verdict {
        let by_units: f64 = self.seats.iter().map(|pair| f64::from(pair[UNITS].odds)).sum();
        let (blamed, whole) =
            if by_units > CHANGE { (UNITS, by_units) } else { (REQUESTS, 1.0 - by_units) };
        let mut seats: Vec<_> =
            models().zip(&self.seats).map(|((model, _), pair)| (model, pair[blamed])).collect();
        seats.sort_unstable_by(|a, b| a.1.rate.total_cmp(&b.1.rate));
        let odds = |(_, seat): &(Model, Seat)| f64::from(seat.odds) / whole;
        let hope = HOPE[usize::from(is_surprise || fee > DEAR_WAIT)];
        let tried = quantile(&seats, odds, hope);
        let near = seats.iter().filter(|it| f64::from(it.1.rate / tried.1.rate - 1.0).abs() < SAME);
        let (model, seat) = *near.fold(tried, |a, b| if b.1.odds > a.1.odds { b } else { a });
        let more = |other: Seat| {
            (other.rate * (1.0 + other.error / 3.0) / seat.rate - 1.0).clamp(0.0, 1.0)
        };
        let upside = seats.iter().map(|it| odds(it) * f64::from(more(it.1))).sum();
        let is_doubtful = (CHANGE..1.0 - CHANGE).contains(&by_units);
        Verdict { blamed, is_doubtful, rate: seat.rate.into(), model, upside, fee }
    }
}

impl Seat {
    /// The middle one of a model's readings, and the chance of them all.
    fn of(readings: &mut [Reading]) -> (Self, f64) {
        let chance: f64 = readings.iter().map(|reading| reading.chance).sum();
        if chance <= 0.0 {
            return (Self::default(), 0.0);
        }
        readings.sort_unstable_by(|a, b| a.rate.total_cmp(&b.rate));
        let [low, middle, high] =
            [0.25, 0.5, 0.75].map(|part| quantile(readings, |it| it.chance / chance, part));
        let error = middle.error + (high.rate - low.rate) / middle.rate / 2.0;
        (Self { rate: middle.rate as f32, error: error as f32, odds: 0.0 }, chance)
    }

    /// Weighs `reading` by three stories: the quota is as this seat had it, it has just shrunk, or
    /// it is another one. Only by the first does the old rate refine the new.
    fn follow(self, reading: &mut Reading, first_odds: f64, calls: f64) {
        let (odds, before) = (f64::from(self.odds), f64::from(self.error) + NOISE);
        let apart = libm::log(f64::from(self.rate).max(f64::MIN_POSITIVE) / reading.rate);
        let both = (before * before + reading.error * reading.error).sqrt();
        let stays = reading.chance * odds * density(apart, both);
        let shrinks =
            reading.if_fallen * odds * SHRINK / (calls + HANDFUL) * density(apart - SAME, 0.5);
        // Any rise is as likely as another, and a deep fall is not.
        let changes =
            reading.chance * CHANGE * (odds + first_odds / 2.0) * density(apart.max(0.0), 1.0);
        reading.chance = stays + shrinks + changes;
        if stays > shrinks + changes {
            let trust = reading.error / both;
            reading.rate *= libm::exp(apart * trust * trust);
            reading.error = before * trust;
        }
    }
}

/// The first of `items` by which their weights add up to `part`, or else the last.
fn quantile<T>(items: &[T], weight: impl Fn(&T) -> f64, mut part: f64) -> &T {
    let is_past = |item: &&T| {
        part -= weight(item);
        part < 0.0
    };
    items.iter().find(is_past).unwrap_or(&items[items.len() - 1])
}

/// Each model, and its chance before any block. A minute is as likely as all the others together.
fn models() -> impl Iterator<Item = (Model, f64)> {
    let of = |counting, windows: &'static [f32], slack: f64, odds: f64| {
        windows.iter().map(move |&secs| {
            let window = f64::from(secs);
            (Model { counting, window, slack }, if window == MINUTE { 0.15 } else { odds })
        })
    };
    let usual = [Counting::Sliding, Counting::Fixed, Counting::Bucket].into_iter().flat_map(
        move |counting| {
            of(counting, &ROUND_WINDOWS, 0.0, 0.0125).chain(of(counting, &ODD_WINDOWS, SAME, 0.005))
        },
    );
    usual.chain(of(Counting::Bucket, &TINY_BUCKETS, 0.5, 0.002))
}
