fn main() -> std::process::ExitCode {
    tickmark::command_line()
}
