//! TLS to a real cluster and to real sentinels. Members are processes, since each takes the
//! certificates that it trusts from its environment.

use std::process::Command;

use quotapace_tests::{Certificate, RedisServer, eventually};
use tempfile::TempDir;

/// What a process prints that joins, is throttled, and ends.
fn short_job(url: &str, trusted: &Certificate) -> String {
    let mut job = Command::new(env!("CARGO_BIN_EXE_short_job"));
    let output = job.args([url, "0", "25"]).env("SSL_CERT_FILE", &trusted.public).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Checks that a member can join and sign off, but only if it trusts the certificate.
fn works_if_trusted(url: &str, certificate: &Certificate, primary: &RedisServer) {
    let folder = tempfile::tempdir().unwrap();
    let refusal = short_job(url, &Certificate::new(folder.path(), "another"));
    assert!(refusal.contains("certificate"), "{refusal}");
    assert_eq!(short_job(url, certificate), "1200 0\n");
    let fleet = |key| format!("quotapace:v1:fleet:{{api}}:{key}");
    assert_eq!(primary.query::<u32>(&["ZCARD", &fleet("expiries")]), 0);
    assert!(primary.query::<bool>(&["HEXISTS", &fleet("news"), "paused_until"]));
}

/// A cluster of one node, which names itself by its address, and its URL by `host`.
async fn cluster(folder: &TempDir, host: &str) -> (RedisServer, String, Certificate) {
    let certificate = Certificate::new(folder.path(), host);
    let bus = RedisServer::free_port().to_string();
    let files = ["--dir", folder.path().to_str().unwrap()];
    let role =
        ["--cluster-enabled", "yes", "--cluster-port", &bus, "--cluster-announce-ip", "127.0.0.1"];
    let (node, port) = RedisServer::start_with_tls(&certificate, &[&files[..], &role].concat());
    node.query::<()>(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]);
    let is_whole = || node.query::<String>(&["CLUSTER", "INFO"]).contains("cluster_state:ok");
    eventually("the cluster has formed", is_whole).await;
    (node, format!("rediss+cluster://:{}@{host}:{port}", RedisServer::password()), certificate)
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn on_a_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let (node, url, certificate) = cluster(&folder, "127.0.0.1").await;
    works_if_trusted(&url, &certificate, &node);
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_node_that_announces_a_name_which_its_certificate_lacks_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let (node, url, certificate) = cluster(&folder, "localhost").await;
    let refusal = short_job(&url, &certificate);
    assert!(refusal.contains("announces") && refusal.contains("certificate"), "{refusal}");
    node.query::<()>(&["CONFIG", "SET", "cluster-announce-hostname", "localhost"]);
    node.query::<()>(&["CONFIG", "SET", "cluster-preferred-endpoint-type", "hostname"]);
    works_if_trusted(&url, &certificate, &node);
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn behind_sentinels() {
    let (folder, password) = (tempfile::tempdir().unwrap(), RedisServer::password());
    let certificate = Certificate::new(folder.path(), "127.0.0.1");
    let (primary, port) = RedisServer::start_with_tls(&certificate, &[]);
    let settings = folder.path().join("sentinel.conf");
    let lines =
        format!("sentinel monitor main 127.0.0.1 {port} 1\nsentinel auth-pass main {password}");
    std::fs::write(&settings, lines).unwrap();
    let role = [settings.to_str().unwrap(), "--sentinel"];
    let (_sentinel, port) = RedisServer::start_with_tls(&certificate, &role);
    let url =
        format!("rediss+sentinel://:{password}@127.0.0.1:{port}/main?sentinel_password={password}");
    works_if_trusted(&url, &certificate, &primary);
}
