use super::{Export, json};

const PORT: u16 = 8787;
/// Not `appsettings.json`, which the script would overwrite.
const FILE: &str = "quotapace.json";

/// A script for any POSIX shell. Text that the shell could act on goes only into the settings file,
/// by a here-document that expands nothing and that no line of JSON can end.
pub(super) fn export(export: &Export) -> String {
    let name = &export.setup.name;
    let is_a_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte));
    let (file, flags) = match is_a_word && export.entries_in_code().is_empty() {
        true => (String::new(), format!("--name {name}")),
        false => (
            format!("cat > {FILE} <<'END'\n{}END\n", json::export(export)),
            format!("--settings {FILE}"),
        ),
    };
    let fleet = export.setup.scenario.fleet.map(|_| " --redis \"$REDIS_URL\"");
    let header = |(name, value)| format!("  --header \"{name}: {value}\" \\\n");
    format!(
        "# Install it from a checkout of Quotapace:\n\
         #   cargo install --locked --path crates/cli\n\
         # {}\n\
         {file}quotapace proxy \"$API_URL\" --port {PORT} {flags}{} &\n\n\
         # A client in any language now takes this address for its base URL.\n\
         {}curl --silent --retry-connrefused --retry 3 \\\n{}  http://127.0.0.1:{PORT}/\n",
        export.how_to_run(None),
        fleet.unwrap_or_default(),
        export.call_comment("#"),
        export.wishes().into_iter().map(header).collect::<String>()
    )
}
