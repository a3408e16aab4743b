//! Links, exports, verdicts and the tuner, over the real simulator.

mod beliefs;
mod cases;
mod claims;
mod export;
mod fleet;
mod learner;
mod link;
mod live;
mod marks;
mod planning;
mod support;
mod trace;
mod tuner;
mod verdict;
