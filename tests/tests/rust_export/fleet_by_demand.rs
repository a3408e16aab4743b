use quotapace::{ControllerKind, Limiter, Options};
use quotapace_redis::{Error, Fleet};

pub async fn limiter(redis_url: &str) -> Result<Limiter, Error> {
    let options = Options {
        instance_count: 2,
        initial_units_per_minute: 1500.0,
        min_units_per_minute: 200.0,
        max_units_per_minute: 5625.0,
        controller: ControllerKind::Aimd,
        ..Options::default()
    };
    let limiter = Limiter::new("api", options)?;
    Fleet::named("api").join(&limiter, redis_url).await?;
    Ok(limiter)
}
