//! The `quotapace` program.

fn main() -> std::process::ExitCode {
    quotapace_cli::main()
}
