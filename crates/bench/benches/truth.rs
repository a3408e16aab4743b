//! The simulator against real limiters, through reqwest and sockets, on `quotapace api`.

use std::process::{Command, ExitCode};

use quotapace::ControllerKind;
use quotapace_tests::truth::compare;

const SPEED: u32 = 20;
const WORLDS: [(&str, &[(&str, &str)]); 2] = [
    ("neighbor", &[("story", "neighbor"), ("length", "600")]),
    ("outage, headers", &[("story", "outage"), ("length", "480"), ("headers", "true")]),
];

fn main() -> ExitCode {
    // This program is also the server.
    if std::env::args().nth(1).as_deref() == Some("api") {
        return quotapace_cli::main();
    }
    println!("At {SPEED} times real time                 Units/min                   Throttled");
    println!(
        "{:26} {:>9} {:>9} {:>8} {:>11} {:>6}",
        "", "simulated", "real", "gap", "simulated", "real"
    );
    for (world, params) in WORLDS {
        std::thread::scope(|scope| {
            let start = |&controller| {
                let this = Command::new(std::env::current_exe().unwrap());
                (controller, scope.spawn(move || compare(this, params, controller, SPEED)))
            };
            for (controller, run) in ControllerKind::ALL.iter().map(start).collect::<Vec<_>>() {
                let (simulated, real) = run.join().unwrap();
                println!(
                    "{world:17} {:8} {:9.0} {:9.0} {:+7.1}% {:11} {:6}",
                    controller.name(),
                    simulated.throughput,
                    real.throughput,
                    (real.throughput / simulated.throughput - 1.0) * 100.0,
                    simulated.throttled,
                    real.throttled,
                );
            }
        });
    }
    ExitCode::SUCCESS
}
