use std::process::ExitCode;

fn main() -> ExitCode {
    // Hooks run on every tool call, so `run` does not wait for the command-line parser to be built.
    let args: Vec<_> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    match args.as_slice() {
        [command, name, flags @ ..] if command == "run" && !name.starts_with('-') => {
            hookctl::runtime::main(name, flags)
        }
        _ => hookctl::cli::main(),
    }
}
