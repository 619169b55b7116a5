fn main() -> std::process::ExitCode {
    let a: Vec<String> = std::env::args().collect();
    hookctl::runtime::main(&a[2], &a[3..])
}
