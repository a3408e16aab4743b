//! Fleets and allowances on a real Redis Cluster and behind real sentinels, whose primary is killed.

use std::time::Duration;

use quotapace::{Feedback, Limiter, Options};
use quotapace_redis::{AllowanceOptions, Allowances, Error, Fleet, Sharing};
use quotapace_tests::{RedisServer, eventually};
use tempfile::TempDir;

const HEARTBEAT: Duration = Duration::from_millis(250);
const BUDGET: f64 = 60_000.0;
const SEATS: &str = "quotapace:v1:fleet:{api}:expiries";

/// A server that keeps its files, such as the copy that a replica gets, in a folder of its own.
struct Node {
    server: RedisServer,
    _folder: TempDir,
}

impl Node {
    fn start(more: &str) -> Self {
        let (folder, password) = (tempfile::tempdir().unwrap(), RedisServer::password());
        let mut arguments =
            vec!["--dir", folder.path().to_str().unwrap(), "--masterauth", &password];
        arguments.extend("--repl-diskless-sync-delay 0".split(' ').chain(more.split_whitespace()));
        Self { server: RedisServer::start_with(&arguments), _folder: folder }
    }

    fn ask(&self, command: &str) -> String {
        self.server.query(&command.split(' ').collect::<Vec<_>>())
    }

    fn is_primary(&self) -> bool {
        self.ask("INFO replication").contains("role:master")
    }

    async fn has_caught_up(&self) {
        let is_up = || self.ask("INFO replication").contains("master_link_status:up");
        eventually("the replica has its copy", is_up).await;
    }
}

async fn member(url: &str) -> Result<Limiter, Error> {
    let options = Options {
        initial_units_per_minute: BUDGET,
        max_units_per_minute: BUDGET,
        limits: "100 in flight".parse().unwrap(),
        ..Options::aimd()
    };
    let limiter = Limiter::new("api", options).unwrap();
    Fleet::named("api").sharing(Sharing::Equal).heartbeat(HEARTBEAT).join(&limiter, url).await?;
    Ok(limiter)
}

/// Ten units, which take an hour to come back.
async fn server(url: &str) -> Allowances {
    let (rate, hour) = (10.0 / 60.0, Duration::from_secs(3600));
    let options = AllowanceOptions {
        min_units_per_minute: rate,
        max_units_per_minute: rate,
        burst: hour,
        idle_expiry: hour,
        ..AllowanceOptions::default()
    };
    Allowances::in_redis(url, "api", options).await.unwrap()
}

async fn is_granted(server: &Allowances, key: &str, cost: u32) -> bool {
    server.admit(key, cost).await.retry_after.is_none()
}

/// Kills `primary`, and checks that all goes on, first without it and then on `replica`.
async fn survives_a_failover(url: &str, primary: &mut Node, replica: &Node) {
    let wrong = url.replacen(&RedisServer::password(), "hunter2", 1);
    let refused = member(&wrong).await.unwrap_err();
    assert!(matches!(refused, Error::Login { .. }), "{refused:?}");

    let members = [member(url).await.unwrap(), member(url).await.unwrap()];
    let have_halves = || members.iter().all(|member| (member.rate() - BUDGET / 2.0).abs() < 1.0);
    eventually("each has half", have_halves).await;
    tokio::time::sleep(4 * HEARTBEAT).await;
    let early = server(url).await;
    assert!(is_granted(&early, "alice", 10).await);
    let records = || replica.server.query::<Vec<String>>(&["KEYS", "*:key:*"]).len();
    eventually("the replica knows of it", || records() == 1).await;

    primary.server.stop();
    let goes_on = |done: bool| {
        assert!(have_halves() && members.iter().all(|member| member.try_acquire(1).is_ok()));
        done
    };
    eventually("the replica takes over", || goes_on(replica.is_primary())).await;
    let ran_before = replica.server.script_stats().0;
    eventually("they find it", || goes_on(replica.server.script_stats().0 > ran_before + 8)).await;
    members[0].acquire(1).await.unwrap().report(Feedback::throttled(Some(Duration::from_secs(25))));
    eventually("a pause is passed on", || members[1].paused_for().is_some()).await;

    let late = server(url).await;
    assert!(!is_granted(&late, "alice", 5).await);
    let servers = ["ZCARD", "quotapace:v1:allowance:{api}:expiries"];
    eventually("both servers are there", || replica.server.query::<u32>(&servers) == 2).await;
    while records() < 2 {
        early.update("bob", false).await;
        tokio::time::sleep(HEARTBEAT).await;
    }

    // A process that ends signs off there too.
    let url = url.to_string();
    let third = move || tokio::runtime::Runtime::new().unwrap().block_on(member(&url)).unwrap();
    tokio::task::spawn_blocking(third).await.unwrap();
    assert!(replica.server.query::<u32>(&["ZCARD", SEATS]) <= 2);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server or valkey-server"]
async fn on_a_cluster() {
    let buses = [(); 4].map(|()| RedisServer::free_port());
    let mut nodes = buses.map(|bus| {
        let timeouts = "--cluster-node-timeout 1500 --cluster-replica-validity-factor 0";
        Node::start(&format!("--cluster-enabled yes --cluster-port {bus} {timeouts}"))
    });
    let [primary, second, third, replica] = &mut nodes;
    let slot: u16 = primary.server.query(&["CLUSTER", "KEYSLOT", SEATS]);
    primary.ask(&format!("CLUSTER ADDSLOTS {slot}"));
    second.ask(&format!("CLUSTER ADDSLOTSRANGE 0 {}", slot - 1));
    third.ask(&format!("CLUSTER ADDSLOTSRANGE {} 16383", slot + 1));
    let all = [&*primary, second, third, replica];
    for (index, (node, bus)) in all.iter().zip(buses).enumerate() {
        node.ask(&format!("CLUSTER SET-CONFIG-EPOCH {}", index + 1));
        let meet = format!("CLUSTER MEET 127.0.0.1 {} {bus}", node.server.port());
        all[..index].iter().for_each(|earlier| _ = earlier.ask(&meet));
    }
    let is_whole = |node: &&Node| node.ask("CLUSTER INFO").contains("cluster_state:ok");
    eventually("the cluster has formed", || all.iter().all(is_whole)).await;
    replica.ask(&format!("CLUSTER REPLICATE {}", primary.ask("CLUSTER MYID")));
    replica.has_caught_up().await;
    let knows_it = |node: &&Node| node.ask("CLUSTER NODES").contains("slave");
    eventually("all know the replica", || all.iter().all(knows_it)).await;

    let as_one_server = member(&second.server.url()).await.unwrap_err();
    assert!(as_one_server.to_string().contains("redis+cluster://"), "{as_one_server}");
    let hosts = [primary.server.address(), second.server.address()].join(",");
    let url = format!("redis+cluster://:{}@{hosts}", RedisServer::password());
    survives_a_failover(&url, primary, replica).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server or valkey-server"]
async fn behind_sentinels() {
    let (mut primary, password) = (Node::start(""), RedisServer::password());
    let replica = Node::start(&format!("--replicaof 127.0.0.1 {}", primary.server.port()));
    replica.has_caught_up().await;
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("sentinel.conf");
    let lines = [
        format!("sentinel monitor main 127.0.0.1 {} 1", primary.server.port()),
        format!("sentinel auth-pass main {password}"),
        "sentinel down-after-milliseconds main 2000".into(),
        "sentinel failover-timeout main 5000".into(),
    ];
    std::fs::write(&settings, lines.join("\n")).unwrap();
    let sentinel = RedisServer::start_with(&[settings.to_str().unwrap(), "--sentinel"]);
    let replicas =
        || format!("{:?}", sentinel.query::<redis::Value>(&["SENTINEL", "REPLICAS", "main"]));
    eventually("the sentinel has heard from the replica", || replicas().contains("\"ok\"")).await;

    let broken = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let hosts = format!("{},{}", broken.local_addr().unwrap(), sentinel.address());
    tokio::spawn(async move { while broken.accept().await.is_ok() {} });
    let url = format!("redis+sentinel://:{password}@{hosts}/main?sentinel_password={password}");
    let unknown = member(&url.replace("/main", "/other")).await.unwrap_err();
    assert!(unknown.to_string().contains("name"), "{unknown}");
    survives_a_failover(&url, &mut primary, &replica).await;

    sentinel.query::<()>(&["ACL", "SETUSER", "default", "nopass"]);
    member(&format!("redis+sentinel://:{password}@{hosts}/main/1")).await.unwrap();
    assert!(replica.ask("INFO keyspace").contains("db1:"));
}
