//! What is refused before it listens.

use quotapace_tests::RedisServer;

use crate::pacing::settings;
use crate::support::{file, refused, run};

const API: &str = "http://127.0.0.1:1";

#[test]
fn a_bad_url_is_explained_and_not_repeated() {
    for url in [
        "127.0.0.1/SECRET",
        "ftp://127.0.0.1/SECRET",
        "http://127.0.0.1:99999/SECRET",
        "http://me:SECRET@127.0.0.1",
        "http://127.0.0.1/?key=SECRET",
    ] {
        let finished = run(&["proxy", url]);
        assert!(
            !finished.success && finished.stderr.contains("https://host[:port][/path]"),
            "{url}"
        );
        assert!(!finished.stderr.contains("SECRET"), "{}", finished.stderr);
    }
}

#[test]
fn bad_flags_are_explained() {
    let path = file(settings(r#""Limits": "5 requests/s""#));
    let path = path.to_str().unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = &taken.local_addr().unwrap().port().to_string();
    let no_redis = &format!("redis://127.0.0.1:{}", RedisServer::free_port());
    for (flags, parts) in [
        (&["--limit", "fast"][..], &["--limit", "fast"][..]),
        (&["--timeout", "0"], &["--timeout", "seconds"]),
        (&["--body-memory", "0"], &["--body-memory", "from 1"]),
        (&["--settings", "missing.json"], &["missing.json"]),
        (&["--settings", path, "--name", "other"], &["no limiter \"other\"", "\"api\""]),
        (&["--settings", path, "--limit", "9 requests/s"], &["would replace --limit"]),
        (&["--port", taken], &[taken, "--port"]),
        (&["--port", "0", "--metrics-port", taken], &[taken, "--metrics-port"]),
        (&["--redis", no_redis], &["--redis", "cannot be used"]),
    ] {
        refused(&[&["proxy", API], flags].concat(), parts);
    }
    let port = &RedisServer::free_port().to_string();
    refused(&["proxy", &format!("http://localhost:{port}"), "--port", port], &["proxy's own"]);
}
