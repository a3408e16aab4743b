//! What requests cost, and whose limits they draw on.

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use http::{HeaderMap, Method, StatusCode};
use quotapace::{Answer, Classifier, Cost, Options, Outcome, Provider};
use quotapace_http::{Models, Outgoing, Plan};
use serde_json::{Value, json};

const GRAPH: &str = "graph.microsoft.com/v1.0";

/// `line` is a method and a URL with no scheme.
fn plan<'a>(
    line: &str,
    body: &str,
    classifier: Option<&'a dyn Classifier>,
    options: Options,
) -> Plan<'a> {
    let (method, url) = line.split_once(' ').unwrap();
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (host, path) = url.split_at(url.find('/').unwrap());
    let (method, headers) = (&method.parse::<Method>().unwrap(), &HeaderMap::new());
    let request = Outgoing { method, host, path, query, headers, body: body.as_bytes() };
    Plan::new(&request, classifier, None, || options)
}

fn post(url: &str, body: &Value) -> Plan<'static> {
    plan(&format!("POST {url}"), &body.to_string(), None, Options::default())
}

fn sharepoint_cost(method: &str, path: &str, body: &str) -> Cost {
    let line = format!("{method} {GRAPH}{path}");
    plan(&line, body, Some(&Provider::SharePoint), Options::sharepoint()).cost()
}

#[test]
fn graph_calls_cost_what_they_do_in_dotnet() {
    for (method, path, units) in [
        ("GET", "/me", 0),
        ("GET", "/me/drive", 1),
        ("GET", "/me/drive/root/children", 2),
        ("PUT", "/drives/a/items/b/content", 2),
        ("GET", "/drives/a/root/delta?$deltatoken=x", 1),
        ("GET", "/drives/a/root/delta?$skiptoken=x", 2),
        ("GET", "/drives/a/root/delta?%24select=id,Permissions", 5),
        ("GET", "/drives/a/root/delta?token=", 1),
        ("GET", "/drives/a/root/microsoft.graph.delta(token='x')", 1),
        ("GET", "/Sites/a/ContentTypes/", 2),
        ("GET", "/sites/a?expand=lists&$expand=permissions", 1),
        ("HEAD", "/shares/a/permissions/b", 5),
    ] {
        let category = Some(if units == 0 { "graph" } else { "sharepoint" });
        assert_eq!(sharepoint_cost(method, path, ""), Cost { units, category }, "{path}");
    }
}

#[test]
fn a_batch_costs_its_items_or_one_unit_if_it_cannot_be_read() {
    let three = r#"{"requests":[{"url":"/me"},{"method":"get","url":"/sites/a/lists"},
        {"method":"POST","url":"/drives/a/items/b/permissions"}]}"#;
    for (body, units) in [
        (three, 7),
        ("{}", 1),
        ("{", 1),
        (r#"{"requests":[{"url":"/sites/a/lists"},7]}"#, 1),
        (r#"{"requests":[{"url":"/sites/a/lists","method":"G T"}]}"#, 1),
    ] {
        let expected = Cost { units, category: Some("sharepoint.batch") };
        assert_eq!(sharepoint_cost("POST", "/$batch/", body), expected, "{body}");
    }
    assert_eq!(sharepoint_cost("POST", "/%24batch", three).units, 0);
}

#[test]
fn by_the_host_alone_no_microsoft_call_is_free() {
    let units = |url: &str| plan(&format!("GET {url}"), "", None, Options::default()).cost().units;
    assert_eq!(units(&format!("{GRAPH}/me/messages")), 1);
    assert_eq!(units(&format!("{GRAPH}/sites/a/permissions")), 5);
    assert_eq!(units("north.sharepoint.com/_vti_bin/client.svc/ProcessQuery"), 2);
    assert_eq!(units("other.test/sites/a/permissions"), 1);
}

#[test]
#[rustfmt::skip]
fn a_call_to_a_model_costs_what_its_provider_would_reserve() {
    let (text, data) = ("é".repeat(400), "A".repeat(90_000));
    let messages = json!([{ "role": "user", "content": text }]);
    let picture = json!([{ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": data } }] }]);
    let source = json!([{ "role": "user", "content": [{ "type": "image", "source": { "type": "base64", "data": data } }] }]);
    let contents = json!([{ "parts": [{ "text": text }, { "inlineData": { "data": data } }] }]);
    for (url, body, units, model) in [
        ("api.openai.com/v1/chat/completions", json!({ "model": "m", "messages": messages, "max_tokens": 50, "n": 2 }), 200, Some("m")),
        ("127.0.0.1/v1/chat/completions", json!({ "model": "m", "messages": messages }), 116, Some("m")),
        ("api.openai.com/v1/chat/completions", json!({ "model": "m", "messages": picture, "max_completion_tokens": 5 }), 1005, Some("m")),
        ("api.openai.com/v1/embeddings", json!({ "model": "e", "input": [[1, 2], [3]] }), 3, Some("e")),
        ("a.openai.azure.com/openai/deployments/d/chat/completions", json!({ "messages": messages, "max_tokens": 1 }), 101, Some("d")),
        ("api.anthropic.com/v1/messages", json!({ "model": "c", "system": text, "messages": source, "max_tokens": 9000 }), 1100, Some("c")),
        ("generativelanguage.googleapis.com/v1beta/models/g:streamGenerateContent", json!({ "contents": contents }), 1100, Some("g")),
        ("api.openai.com/v1/responses", json!({ "model": "m", "input": "", "max_output_tokens": u64::MAX, "n": 9 }), u32::MAX, Some("m")),
        ("api.anthropic.com/v1/messages/count_tokens", json!({ "model": "c", "messages": messages }), 1, None),
        ("forms.test/surveys/1/responses", json!({ "input": text }), 1, None),
        ("api.openai.com/v1/responses", json!({ "model": data, "input": text }), 1, None),
    ] {
        let plan = post(url, &body);
        assert_eq!((plan.cost().units, plan.model()), (units, model), "{url}");
    }
}

#[test]
fn what_the_user_has_set_keeps_its_meaning() {
    let limited = |limits: &str| Options { limits: limits.parse().unwrap(), ..Options::default() };
    for (options, units, model) in [
        (Options::default(), 17, Some("m")),
        (limited("500 requests/min"), 17, None),
        (Options { max_units_per_minute: 500.0, ..Options::default() }, 1, None),
        (Options::aimd(), 1, None),
        (Options { limits: limited("9000 units/min").limits, ..Options::aimd() }, 17, None),
    ] {
        let body = r#"{"model":"m","input":"word"}"#;
        let plan = plan("POST api.openai.com/v1/responses", body, None, options);
        assert_eq!((plan.cost().units, plan.model()), (units, model), "{options:?}");
    }
}

#[test]
#[rustfmt::skip]
fn the_usage_is_found_wherever_the_body_is_cut_and_never_in_the_content() {
    let anthropic = post("api.anthropic.com/v1/messages", &json!({ "model": "c", "messages": [] }));
    let gemini = post("a.test/models/g:generateContent", &json!({ "contents": [] }));
    for (plan, body, expected) in [
        (&anthropic, r#"{"usage": {"input_tokens": 12, "cache_read_input_tokens": 900, "cache_creation": {"input_tokens": 5},
            "cache_creation_input_tokens": 100, "output_tokens": 30},
            "content": [{"text": "\"usage\":{\"input_tokens\":1} \\", "input": {"usage": {"input_tokens": 2}}}]}"#, Some(142)),
        (&anthropic, ": it's \"alive\ndata: {\"message\":{\"usage\":{\"input_tokens\":20,\"output_tokens\":1}}}\n\n\
            data: {\"usage\":{\"input_tokens\":null,\"output_tokens\":8}}\n\n", Some(28)),
        (&anthropic, r#"{"usage":{"input_tokens":99999999999,"output_tokens":-4}}"#, None),
        (&gemini, r#"[{"usageMetadata":{"promptTokenCount":41,"totalTokenCount":90}}]"#, Some(41)),
    ] {
        for bytes in [body.into(), gzip(body)] {
            for size in 1..=bytes.len() {
                let mut usage = plan.usage(Outcome::Accepted).unwrap();
                let told: Vec<_> = bytes.chunks(size).filter_map(|piece| usage.watch(piece)).collect();
                assert_eq!(told.last().copied(), expected, "{size} {body}");
            }
        }
    }
    let openai = post("api.openai.com/v1/responses", &json!({ "model": "m", "input": "" }));
    assert!(openai.usage(Outcome::Accepted).is_none());
}

#[test]
fn a_refusal_is_read_through_gzip_and_junk_in_it_is_passed_over() {
    let plan = post("api.openai.com/v1/responses", &json!({ "model": "m", "input": "" }));
    let unpaid = gzip(r#"{"error": {"code": "insufficient_quota"}}"#);
    let headers = HeaderMap::new();
    let head = Answer::new(StatusCode::TOO_MANY_REQUESTS, &headers);
    let outcome = |body: &[u8]| plan.read(&head.with_body(body)).feedback.outcome;
    assert_eq!(outcome(&unpaid), Outcome::Exhausted);
    assert_eq!(outcome(&unpaid[..20]), Outcome::Throttled);
    assert_eq!(outcome(b"\x1f is no gzip"), Outcome::Throttled);

    let plan = post("api.anthropic.com/v1/messages", &json!({ "model": "m", "messages": [] }));
    let mut usage = plan.usage(Outcome::Accepted).unwrap();
    assert!([&unpaid[..20], &[0xff; 99], &unpaid].iter().all(|piece| usage.watch(piece).is_none()));
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn models_past_the_bound_share_the_first_ones_limiter() {
    let mut models = Models::default();
    for _ in 0..2 {
        let limiters = (0..100).map(|model| models.get(&model.to_string(), || model).copied());
        assert!(limiters.flatten().eq(1..Models::<u32>::MOST));
    }
}
