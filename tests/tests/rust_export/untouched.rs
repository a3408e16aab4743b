use quotapace::{ControllerKind, Limiter, OptionError, Options};

pub fn limiter() -> Result<Limiter, OptionError> {
    let options = Options {
        instance_count: 2,
        initial_units_per_minute: 1500.0,
        min_units_per_minute: 200.0,
        max_units_per_minute: 5625.0,
        controller: ControllerKind::Aimd,
        ..Options::default()
    };
    Limiter::new("api", options)
}
