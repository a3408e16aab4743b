use quotapace_core::options::{Field, Value};

use super::{Export, lacking_in_dotnet, literal};

pub(super) fn export(export: &Export) -> String {
    let assignment = |(field, value): (&Field, Value)| match lacking_in_dotnet((field, value)) {
        Some(remark) => format!("    // {remark}\n"),
        None => format!("    o.{} = {};\n", field.key.replace(':', "."), assigned(value)),
    };
    let assignments: String = export.entries().into_iter().map(assignment).collect();
    let remark = export.unit_warning().map(|warning| format!("// {warning}\n")).unwrap_or_default();
    let name = literal::string(&export.setup.name);
    format!(
        r#"// In a project of the web SDK:
//   dotnet add package Nall.RateLimiting.Adaptive
// {}
using Nall.RateLimiting.Adaptive;

var builder = Host.CreateApplicationBuilder(args);
{remark}builder.Services.AddAdaptiveRateLimiter({name}, o =>
{{
{assignments}}});
builder.Services.AddHttpClient({name}).AddAdaptiveRateLimitHandler({name});
using var host = builder.Build();

// A call waits its turn. To send a throttled one again, add a retry handler first.
var client = host.Services.GetRequiredService<IHttpClientFactory>().CreateClient({name});
var response = await client.GetAsync(Environment.GetEnvironmentVariable("API_URL"));
Console.WriteLine(response.StatusCode);
"#,
        export.how_to_run(None)
    )
}

fn assigned(value: Value) -> String {
    match value {
        Value::Number(number) if number.is_finite() => literal::finite(number),
        Value::Number(number) => literal::unbounded(
            number,
            ["double.PositiveInfinity", "double.NegativeInfinity", "double.NaN"],
        ),
        Value::Duration(_) => format!("TimeSpan.FromSeconds({value})"),
        Value::Controller(kind) => format!("RateControllerType.{}", kind.name()),
        _ => value.to_string(),
    }
}
