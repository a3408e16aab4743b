use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// One past the largest 32-bit draw.
pub(crate) const DRAWS: f64 = (1_u64 << 32) as f64;

/// What a random stream is for. Each use has its own, so that no draw shifts another.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Demand { instance: usize },
    RivalDemand { rival: usize },
    SuiteWorld { family: usize },
    InteractiveDemand { client: usize },
    WindowPhase,
    Latency,
    Backoff,
    Strays,
    OtherLatencies,
    Stalls,
}

impl Stream {
    pub fn open(self, seed: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(match self {
            Self::Demand { instance } => instance as u64,
            Self::RivalDemand { rival } => (1 << 32) + rival as u64,
            Self::SuiteWorld { family } => (2 << 32) + family as u64,
            Self::InteractiveDemand { client } => (16 << 32) + client as u64,
            Self::WindowPhase => u64::MAX,
            Self::Latency => u64::MAX - 1,
            Self::Backoff => u64::MAX - 2,
            Self::Strays => u64::MAX - 3,
            Self::OtherLatencies => u64::MAX - 4,
            Self::Stalls => u64::MAX - 5,
        });
        rng
    }
}
