//! `forgeblas-generator`: writes and tunes the kernel library of forgeblas.
mod candidates;
mod check;
mod choose;
mod cli;
mod cmake;
mod cost;
mod division;
mod files;
mod fit;
mod index;
mod instruction;
mod journal;
mod library;
mod logic;
mod model;
mod plot;
mod probe;
mod problem;
mod regression;
mod report;
mod shapes;
mod shard;
mod solution;
mod source;
mod survey;
mod target;
mod tune;
mod words;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
