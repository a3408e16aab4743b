//! One worker of a test's fleet.

fn main() {
    quotapace_tests::worker::run(&std::env::args().next_back().unwrap());
}
