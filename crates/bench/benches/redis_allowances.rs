//! Allowances for 10,000 keys on 4 server processes, against one Redis script for each request.
//!
//! Run without arguments, this starts Redis and four copies of itself as the servers.

use std::process::Command;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future, stream};
use quotapace_redis::{Aimd, AllowanceOptions, Allowances};
use quotapace_tests::{Process, RedisServer};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const KEYS: usize = 10_000;
const SERVERS: usize = 4;
const CONCURRENT_REQUESTS: usize = 100;
const RUN: Duration = Duration::from_secs(5);
const BURST_SECS: f64 = 10.0;
/// The default maximum, half of it, and the default minimum, where a batch is a single unit.
const RATES: [f64; 3] = [1200.0, 600.0, 60.0];
const ADAPT_INTERVAL: Duration = Duration::from_secs(8);

/// A token bucket as such scripts are usually written.
const BASELINE: &str = "
    local rate, capacity = ARGV[1] / 60, tonumber(ARGV[2])
    local time = redis.call('TIME')
    local now = time[1] + time[2] / 1000000
    local state = redis.call('HMGET', KEYS[1], 'tokens', 'at')
    local tokens = math.min(capacity, (state[1] or capacity) + (now - (state[2] or now)) * rate)
    if tokens < 1 then return 0 end
    redis.call('HSET', KEYS[1], 'tokens', tokens - 1, 'at', now)
    redis.call('EXPIRE', KEYS[1], 300)
    return 1";

fn main() {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, role, url, number] if role == "server" => serve(url, number.parse().unwrap()),
        _ => measure(),
    }
}

fn measure() {
    let redis = RedisServer::start();
    let spawn = |number: usize| {
        let mut this = Command::new(std::env::current_exe().unwrap());
        Process::spawn(this.args(["server", &redis.url(), &number.to_string()]))
    };
    let mut servers: Vec<_> = (0..SERVERS).map(spawn).collect();
    let mut ask = |order: &str| -> Vec<Vec<f64>> {
        servers.iter_mut().for_each(|server| server.send(order));
        servers.iter().map(|server| serde_json::from_str(&server.receive()).unwrap()).collect()
    };

    println!(
        "units/min  decisions/s  baseline/s  ratio  scripts/decision  granted  busiest key / allowance"
    );
    for rate in RATES {
        redis.query::<()>(&["CONFIG", "RESETSTAT"]);
        let began = Instant::now();
        let ours = add_up(ask(&format!("flood {rate}")));
        let allowance = rate / 60.0 * (BURST_SECS + began.elapsed().as_secs_f64());
        let (scripts, _) = redis.script_stats();
        let baseline = add_up(ask(&format!("baseline {rate}")))[KEYS];
        let (granted, decisions) = (&ours[..KEYS], ours[KEYS]);
        println!(
            "{rate:9}  {:11.0}  {:10.0}  {:5.1}  {:16.3}  {:6.0}%  {:23.3}",
            decisions / RUN.as_secs_f64(),
            baseline / RUN.as_secs_f64(),
            decisions / baseline,
            scripts as f64 / decisions,
            granted.iter().sum::<f64>() / decisions * 100.0,
            granted.iter().copied().fold(0.0, f64::max) / allowance,
        );
    }

    println!("\nAll servers spend from every key, while:");
    ask("healthy");
    std::thread::sleep(ADAPT_INTERVAL);
    for (order, what, expected) in [
        ("healthy", "each signals health, for one step", 1000.0),
        ("overload-alone", "one signals overload, which no other may overwrite", 700.0),
        ("overload", "each signals that overload again, for no further cut", 700.0),
    ] {
        ask(order);
        // No further step is due yet, so this only reads.
        let rates = ask("healthy");
        let right = (0..KEYS).filter(|&key| rates.iter().all(|rates| rates[key] == expected));
        println!("  {what}: {} of {KEYS} keys are right", right.count());
    }
}

fn add_up(lists: Vec<Vec<f64>>) -> Vec<f64> {
    (0..lists[0].len()).map(|index| lists.iter().map(|list| list[index]).sum()).collect()
}

/// Answers each order with a list of numbers.
#[tokio::main(flavor = "current_thread")]
async fn serve(url: &str, number: usize) {
    let adapting = AllowanceOptions {
        min_units_per_minute: 100.0,
        max_units_per_minute: 1e6,
        aimd: Aimd { increase_step: 900.0, increase_interval: ADAPT_INTERVAL, ..Aimd::default() },
        decrease_cooldown: Duration::from_secs(60),
        ..AllowanceOptions::default()
    };
    let adapting = Allowances::in_redis(url, "adapting", adapting).await.unwrap();
    let next_line = || tokio::task::spawn_blocking(|| std::io::stdin().lines().next());
    while let Some(Ok(line)) = next_line().await.unwrap() {
        let (order, rate) = line.split_once(' ').unwrap_or((&line, ""));
        let numbers = match order {
            "flood" => flood_allowances(url, number, rate.parse().unwrap()).await,
            "baseline" => flood_baseline(url, number, rate.parse().unwrap()).await,
            _ => adapt(&adapting, number, order).await,
        };
        println!("{numbers:?}");
    }
}

async fn flood_allowances(url: &str, number: usize, rate: f64) -> Vec<f64> {
    let options = AllowanceOptions {
        min_units_per_minute: rate,
        max_units_per_minute: rate,
        ..AllowanceOptions::default()
    };
    let allowances = Allowances::in_redis(url, &rate.to_string(), options).await.unwrap();
    flood(number, async |key| allowances.admit(key, 1).await.retry_after.is_none()).await
}

async fn flood_baseline(url: &str, number: usize, rate: f64) -> Vec<f64> {
    let config = redis::AsyncConnectionConfig::new().set_response_timeout(None);
    let tcp = redis::io::tcp::TcpSettings::default().set_nodelay(true);
    let info: redis::ConnectionInfo = url.parse().unwrap();
    let client = redis::Client::open(info.set_tcp_settings(tcp)).unwrap();
    let mut connection =
        client.get_multiplexed_async_connection_with_config(&config).await.unwrap();
    let hash = redis::Script::new(BASELINE).load_async(&mut connection).await.unwrap();
    let decide = async |key| {
        let mut command = redis::cmd("EVALSHA");
        command
            .arg(&hash)
            .arg(1)
            .arg(format!("{rate}:{key}"))
            .arg(rate)
            .arg(rate / 60.0 * BURST_SECS);
        command.query_async(&mut connection.clone()).await.unwrap()
    };
    flood(number, decide).await
}

/// Decides requests for random keys as fast as it can. Gives the grants of each key, and last the
/// number of decisions.
async fn flood(number: usize, decide: impl AsyncFn(String) -> bool) -> Vec<f64> {
    let counts = std::cell::RefCell::new(vec![0.0; KEYS + 1]);
    let end = Instant::now() + RUN;
    let caller = async |index: usize| {
        let mut random = ChaCha8Rng::seed_from_u64((number * CONCURRENT_REQUESTS + index) as u64);
        while Instant::now() < end {
            let key = random.random_range(0..KEYS);
            let granted = decide(format!("user-{key}")).await;
            let mut counts = counts.borrow_mut();
            counts[key] += f64::from(granted);
            counts[KEYS] += 1.0;
        }
    };
    future::join_all((0..CONCURRENT_REQUESTS).map(caller)).await;
    counts.into_inner()
}

/// Spends a unit of every key and signals as ordered, in step with the other servers so that their
/// writes collide. Gives each key's rate.
async fn adapt(allowances: &Allowances, number: usize, order: &str) -> Vec<f64> {
    let visit = async |key: usize| {
        let name = format!("user-{key}");
        let spent = allowances.admit(&name, 1).await;
        match order {
            "overload-alone" if key % SERVERS != number => spent.rate,
            _ => allowances.update(&name, order.starts_with("overload")).await,
        }
    };
    stream::iter(0..KEYS).map(visit).buffered(CONCURRENT_REQUESTS).collect().await
}
