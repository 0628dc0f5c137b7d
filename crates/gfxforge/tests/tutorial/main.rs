//! Follows `docs/tutorial.md` as it is written, in a folder outside the checkout.

#![cfg(feature = "builtin-recipes")]

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

/// The page as one script: each `sh` block is run, and each block under a `path`: line is saved.
fn script() -> String {
    let mut script = "trap 'jobs -p | xargs -r kill || true' EXIT\n".to_owned();
    let pieces: Vec<&str> = TUTORIAL.split("```").collect();
    for pair in pieces.chunks_exact(2) {
        let (language, body) = pair[1].split_once('\n').unwrap();
        if language == "sh" {
            script += body;
            continue;
        }
        let caption = pair[0].trim_end().lines().last().unwrap();
        let path = caption.strip_prefix('`').and_then(|rest| rest.strip_suffix("`:"));
        let path =
            path.unwrap_or_else(|| panic!("the block after {caption:?} is neither run nor saved"));
        script += &format!("mkdir -p $(dirname {path})\ncat > {path} <<'END'\n{body}END\n");
    }
    script
}

#[test]
#[ignore = "full tier: python3, and a dozen HIP compiles"]
fn the_tutorial_ends_in_a_verified_matrix() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("tutorial");
    fs::create_dir(&folder).unwrap();
    let binary = Path::new(env!("CARGO_BIN_EXE_gfxforge"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let run = |script: &str| {
        let output = Command::new("bash")
            .args(["-euc", script])
            .current_dir(&folder)
            .envs([("PATH", path.as_str()), ("PORT", &port.to_string()), ("no_proxy", "127.0.0.1")])
            .env("GFXFORGE_STORE", scratch.path().join("store"))
            .env_remove("GFXFORGE_CACHE")
            .output()
            .unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{stdout}\n{}", String::from_utf8_lossy(&output.stderr));
        stdout
    };

    let shown = run(&script());
    for (status, package) in
        [("missing", "tinysolver@"), ("built", "^tinyblas@"), ("built", "^tinyscale@")]
    {
        assert!(
            shown.lines().any(|line| line.starts_with(status) && line.contains(package)),
            "{shown}"
        );
    }

    let report: serde_json::Value =
        serde_json::from_str(&run("gfxforge matrix --format json")).unwrap();
    let cells = report["cells"].as_array().unwrap();
    let verdicts: Vec<_> =
        cells.iter().map(|c| [&c["name"], &c["verdict"]].map(|v| v.as_str().unwrap())).collect();
    assert_eq!(
        verdicts,
        [
            ["gemm-gfx90a", "complete"],
            ["gemm-gfx1030", "complete"],
            ["no-gemm-gfx90a", "incomplete"]
        ]
    );
    assert!(cells[2]["findings"].to_string().contains("tiny_sgemm"));
    let mut packages = cells.iter().flat_map(|cell| cell["packages"].as_array().unwrap());
    assert!(packages.all(|package| package["status"] == "reused"));
}
