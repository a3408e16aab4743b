use quotapace_core::options::{Field, Value};

use super::call::{BUILD_PACKAGES, Sdk};
use super::{Export, groups, literal};

pub(super) fn export(export: &Export) -> String {
    let (sdk, name) = (export.sdk(), literal::string(&export.setup.name));
    let limiter = match options(export) {
        none if none.is_empty() => name,
        options => format!("{name}, {{\n{}}}", literal::indented(&options, "  ")),
    };
    let package = sdk.map(|sdk| format!(" {}", sdk.npm_package));
    let import = sdk.map(|sdk| format!("import {} from \"{}\";\n", sdk.class, sdk.npm_package));
    format!(
        "// {BUILD_PACKAGES}\n\
         //   npm install ../quotapace/target/packages/quotapace-*.tgz{}\n\
         // Save this as a module, such as call.mjs.\n\
         // {}\n\
         {}import {{ Limiter }} from \"quotapace\";\n\n\
         const limiter = new Limiter({limiter});\n{}",
        package.unwrap_or_default(),
        export.how_to_run(sdk),
        import.unwrap_or_default(),
        sdk.map_or_else(|| plain_call(export), |sdk| sdk_call(export, sdk))
    )
}

fn plain_call(export: &Export) -> String {
    format!(
        "\n{}const response = await limiter.fetch(process.env.API_URL{});\n\
         console.log(response.status, await response.text());\n",
        export.call_comment("//"),
        with_headers(export)
    )
}

fn sdk_call(export: &Export, Sdk { class, method, most_tokens, .. }: &Sdk) -> String {
    format!(
        r#"const client = new {class}({{ fetch: limiter.fetch }});

{}const reply = await client.{method}({{
  model: process.env.MODEL,
  messages: [{{ role: "user", content: "Say hello." }}],
  {most_tokens}: 100,
}}{});
console.dir(reply, {{ depth: null }});
"#,
        export.call_comment("//"),
        with_headers(export)
    )
}

/// The call's second argument, if it needs one.
fn with_headers(export: &Export) -> String {
    export.wishes_object().map(|it| format!(", {{\n  headers: {{ {it} }},\n}}")).unwrap_or_default()
}

fn options(export: &Export) -> String {
    let (entries, mut lines) = (export.entries_in_code(), String::new());
    for (group, run) in groups(&entries) {
        let members: Vec<_> = run.iter().map(member).collect();
        lines += &match group {
            None => members.join(",\n") + ",\n",
            Some(group) => {
                format!("{}: {{ {} }},\n", group.to_ascii_lowercase(), members.join(", "))
            }
        };
    }
    lines
}

fn member((field, value): &(&Field, Value)) -> String {
    let (first, rest) = literal::own_name(field).split_at(1);
    let value = literal::scripted(*value, ["Infinity", "-Infinity", "NaN"]);
    format!("{}{rest}: {value}", first.to_ascii_lowercase())
}
