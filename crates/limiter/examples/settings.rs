//! A limiter from `appsettings.json`, with no HTTP in it. Edit the file while this runs.
//!
//!     cargo run -p quotapace --example settings -- crates/limiter/examples/appsettings.json

use quotapace::{Feedback, Registry};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = Registry::from_file(std::env::args().nth(1).ok_or("give the settings file")?)?;
    registry.watch();
    let limiter = registry.get("api")?;

    for _ in 0..30 {
        let permit = limiter.acquire(25).await?;
        println!("granted at {:.0} units a minute", limiter.rate());
        permit.report(Feedback::accepted());
    }
    Ok(())
}
