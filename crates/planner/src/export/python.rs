use quotapace_core::options::Value;

use super::call::{BUILD_PACKAGES, Sdk};
use super::{Export, groups, literal};

pub(super) fn export(export: &Export) -> String {
    let (sdk, name) = (export.sdk(), literal::string(&export.setup.name));
    let library = sdk.map_or("httpx", |sdk| sdk.python_module);
    let limiter = match options(export) {
        none if none.is_empty() => name,
        options => format!("\n    {name},\n{}", literal::indented(&options, "    ")),
    };
    format!(
        "# {BUILD_PACKAGES}\n\
         #   pip install ../quotapace/target/packages/quotapace-*.whl {library}\n\
         # {}\n\
         import os\n\n\
         import {library}\n\
         import quotapace\n\n\
         limiter = quotapace.Limiter({limiter})\n{}",
        export.how_to_run(sdk),
        sdk.map_or_else(|| plain_call(export), |sdk| sdk_call(export, sdk))
    )
}

fn plain_call(export: &Export) -> String {
    let url = "os.environ[\"API_URL\"]";
    let arguments = match export.wishes_object() {
        Some(headers) => format!("\n    {url},\n    headers={{{headers}}},\n"),
        None => url.into(),
    };
    format!(
        "client = httpx.Client(transport=quotapace.Transport(limiter))\n\n\
         {}response = client.get({arguments})\n\
         print(response.status_code, response.text)\n",
        export.call_comment("#")
    )
}

fn sdk_call(
    export: &Export,
    Sdk { class, python_module, method, most_tokens, .. }: &Sdk,
) -> String {
    let headers = export.wishes_object().map(|it| format!("    extra_headers={{{it}}},\n"));
    format!(
        r#"paced = {python_module}.DefaultHttpxClient(transport=quotapace.Transport(limiter))
client = {python_module}.{class}(http_client=paced)

{}reply = client.{method}(
    model=os.environ["MODEL"],
    messages=[{{"role": "user", "content": "Say hello."}}],
    {most_tokens}=100,
{})
print(reply.to_json())
"#,
        export.call_comment("#"),
        headers.unwrap_or_default()
    )
}

fn options(export: &Export) -> String {
    let (entries, mut lines) = (export.entries_in_code(), String::new());
    for (group, run) in groups(&entries) {
        let members = run.iter().map(|(field, it)| (literal::snake_name(field), value(*it)));
        match group {
            None => lines.extend(members.map(|(name, value)| format!("{name}={value},\n"))),
            Some(group) => {
                let members: Vec<_> =
                    members.map(|(name, value)| format!("\"{name}\": {value}")).collect();
                lines += &format!("{}={{{}}},\n", group.to_ascii_lowercase(), members.join(", "));
            }
        }
    }
    lines
}

fn value(value: Value) -> String {
    match value {
        Value::Flag(flag) => if flag { "True" } else { "False" }.into(),
        _ => literal::scripted(value, ["float(\"inf\")", "float(\"-inf\")", "float(\"nan\")"]),
    }
}
