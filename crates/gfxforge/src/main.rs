//! The installable `gfxforge` binary.

fn main() -> std::process::ExitCode {
    gfxforge::main(std::env::args_os())
}
