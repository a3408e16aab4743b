//! The Rust front end of the table of cases. `tests/sdk/callers.py` says what it reads and prints.

use std::collections::BTreeMap;

use quotapace::{LimiterMiddleware, Registry};
use quotapace_http::Wishes;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Error};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Call {
    id: u32,
    method: String,
    url: String,
    headers: BTreeMap<String, String>,
    body: Option<String>,
}

#[tokio::main(worker_threads = 1)]
async fn main() {
    let settings = std::env::args().nth(1).expect("a settings file is named");
    let limiter = Registry::from_file(settings).unwrap().get("api").unwrap();
    let client = ClientBuilder::new(reqwest::Client::builder().no_proxy().build().unwrap());
    let client = client.with(LimiterMiddleware::new(limiter)).build();
    for line in std::io::stdin().lines() {
        let (call, client): (Call, _) =
            (serde_json::from_str(&line.unwrap()).unwrap(), client.clone());
        tokio::spawn(async move { println!("{}", json!([call.id, make(&client, call).await])) });
    }
}

async fn make(client: &ClientWithMiddleware, call: Call) -> Value {
    let pairs =
        call.headers.iter().map(|(name, text)| (name.parse().unwrap(), text.parse().unwrap()));
    let mut headers = pairs.collect();
    let wishes = Wishes::take(&mut headers).unwrap();
    let mut request = client.request(call.method.parse().unwrap(), call.url).headers(headers);
    request = request.with_extension(wishes.priority).body(call.body.unwrap_or_default());
    if let Some(cost) = wishes.cost {
        request = request.with_extension(cost);
    }
    match request.send().await {
        Ok(response) => {
            let status = response.status().as_u16();
            let is_last_word = response.headers().contains_key("x-should-retry");
            let text = response.text().await.unwrap();
            json!({ "status": status, "text": text, "last_word": is_last_word })
        }
        Err(Error::Middleware(_)) => json!({ "error": "rejected" }),
        Err(Error::Reqwest(_)) => json!({ "error": "broken" }),
    }
}
