use std::path::Path;
use std::process::Command;

use crate::c_program::{forgeblas_prefix, stdout};

#[test]
#[ignore = "full tier: builds the Matrix Market reader"]
fn the_matrix_market_example_passes_its_own_tests() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "-p", "forgesolver", "--features", "matrix-market"]);
    // Its own folder, so that it does not replace the library that other tests are loading.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("matrix-market");
    cargo.args(["--example", "matrix_market", "--target-dir"]).arg(target);
    assert!(stdout(cargo.env("FORGEBLAS_PREFIX", forgeblas_prefix())).contains("3 passed"));
}
