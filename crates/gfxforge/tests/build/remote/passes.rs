//! The compile cache, shared between stores.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::fleet::{Fleet, SIGN, TRUST, warnings};
use super::mock::{Mock, answer};
use crate::project::{Project, with_status};

const KERNEL: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void scale(float* x) { *x *= 2; }
"#;
const LISTS: &str = r#"
cmake_minimum_required(VERSION 3.21)
project(blas LANGUAGES CXX)
add_library(blas SHARED kernel.cpp)
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch=)
target_compile_options(blas PRIVATE -xhip -nogpuinc -nogpulib ${GPU_TARGETS})
target_link_libraries(blas amdhip64)
install(TARGETS blas)
"#;

fn stats(fleet: &Fleet, store: &str) -> Value {
    fleet.json(&["cc", "--stats", "--store", store], 0)
}

/// One store builds for two GPUs into the cache `to`. Another then builds for one of them from
/// the cache `from`, and compiles nothing.
pub(super) fn device_passes_travel(fleet: &Fleet, to: &str, from: &str) {
    fleet.write("gpu/CMakeLists.txt", LISTS);
    fleet.write("gpu/kernel.cpp", KERNEL);
    fleet.recipe("gpu", "cmake", "[variants.amdgpu_target]\nauto = ['gfx906']");
    fleet.run(&["build", "gpu", "--target=gfx942,gfx1100", "--store=first", to, SIGN]).expect(0);
    assert_eq!(stats(fleet, "first")["device"]["compiled"], 2);

    let words = ["build", "gpu", "--target=gfx942", "--store=second", "--format=json", from, TRUST];
    assert_eq!(with_status(&fleet.run(&words).expect(0).json(), "built"), ["gpu"]);
    let stats = stats(fleet, "second");
    assert_eq!(stats["device"], serde_json::json!({ "reused": 1, "compiled": 0 }));
    assert_eq!(stats["host"]["compiled"], 0);
}

#[test]
fn another_target_list_is_built_with_no_device_pass_compiled() {
    let fleet = Fleet::new(Project::new());
    let server = Mock::serving(fleet.path("www"));
    device_passes_travel(&fleet, "--cache=www", &server.option());
}

/// Compiles `source` outside any build, and gives how many passes that store has ever fetched.
fn compile(fleet: &Fleet, store: &str, source: &str, options: &[&str]) -> (u64, String) {
    fleet.write("a.c", source);
    let words = [&["cc", "--store", store], options, &["gcc", "-c", "a.c", "-o", "a.o"]].concat();
    let run = fleet.run(&words).expect(0);
    fs::remove_file(fleet.path("a.o")).unwrap();
    (stats(fleet, store)["fetched"].as_u64().unwrap(), run.stderr)
}

#[test]
fn any_project_shares_passes_that_are_signed_and_takes_no_others() {
    let fleet = Fleet::new(Project::new());
    compile(&fleet, "a", "int one;", &["--cache=www"]);
    assert!(!fleet.path("www").exists());
    compile(&fleet, "a", "int two;", &["--cache=www", SIGN]);
    assert_eq!(compile(&fleet, "b", "int one;", &["--cache=www", TRUST]), (0, String::new()));
    assert_eq!(compile(&fleet, "b", "int two;", &["--cache=www", TRUST]), (1, String::new()));

    let push = ["cache", "push", "--passes", "--store=a", "--cache=www", SIGN];
    fleet.run(&push).expect(0).says(&["pushed 1 compiled"]);
    assert_eq!(compile(&fleet, "c", "int one;", &["--cache=www", TRUST]).0, 1);
    let (fetched, said) =
        compile(&fleet, "d", "int one;", &["--cache=www", "--trust-key=theirs.pub"]);
    assert!(fetched == 0 && said.contains("not a trusted key"), "{said}");

    let passes = fleet.files("www/passes");
    fs::copy(&passes[0], fleet.path("first")).unwrap();
    fs::rename(&passes[1], &passes[0]).unwrap();
    fs::rename(fleet.path("first"), &passes[1]).unwrap();
    let (fetched, said) = compile(&fleet, "e", "int one;", &["--cache=www", TRUST]);
    assert!(fetched == 0 && said.contains("another name"), "{said}");
}

#[test]
fn a_silent_or_slow_server_costs_one_wait_and_fails_no_compile() {
    let mut fleet = Fleet::new(Project::new());
    fleet.set("GFXFORGE_CACHE_TIMEOUT", "1");
    let silent = Mock::new(|_| Vec::new());
    let (_, said) = compile(&fleet, "a", "int one;", &[&silent.option(), TRUST]);
    assert!(said.contains("compiling without it"), "{said}");
    assert_eq!(compile(&fleet, "a", "int two;", &[&silent.option(), TRUST]).1, "");
    assert_eq!(silent.asked("").len(), 1);

    let slow = Mock::new(|asked| {
        if asked.path.contains("passes") {
            sleep(Duration::from_millis(900));
        }
        answer(404, &[], "")
    });
    fleet.blas_and_solver();
    let run = fleet.fetches(&[&slow.option(), TRUST], &[]);
    assert!(warnings(&run) == 1 && slow.asked("passes").len() <= 3, "{run:?}");
}

#[test]
fn a_pass_that_trickles_in_is_not_waited_for() {
    let mut fleet = Fleet::new(Project::new());
    fleet.set("GFXFORGE_CACHE_TIMEOUT", "1");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let cache = format!("--cache=http://{}", listener.local_addr().unwrap());
    // Too fast to count as stalled, for a minute.
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert_ne!(stream.read(&mut [0; 4096]).unwrap(), 0);
        stream.write_all(b"HTTP/1.1 200 \r\n\r\n").unwrap();
        (0..600).all(|_| {
            sleep(Duration::from_millis(100));
            stream.write_all(&[0; 30_000]).is_ok()
        })
    });
    let (_, said) = compile(&fleet, "a", "int one;", &[&cache, TRUST]);
    assert!(said.contains("too slowly"), "{said}");
    assert!(!server.join().unwrap(), "all of it was read");
}

#[test]
fn an_unsigned_pass_is_used_outside_a_build_only_once_a_push_has_signed_it() {
    let fleet = Fleet::new(Project::new());
    compile(&fleet, "a", "int one;", &[]);
    let push = ["cache", "push", "--passes", "--store=a", "--cache=www", SIGN];
    fleet.run(&push[..5]).expect(0).says(&["pushed 1 compiled"]);
    assert_eq!(compile(&fleet, "keyless", "int one;", &["--cache=www"]), (0, String::new()));
    fleet.run(&push).expect(0).says(&["pushed 1 compiled"]);
    fleet.run(&push).expect(0).says(&["pushed 0 compiled"]);
    assert_eq!(compile(&fleet, "b", "int one;", &["--cache=www", TRUST]), (1, String::new()));
}

#[test]
fn a_build_with_a_secret_shares_no_pass_and_no_build_sees_the_keys() {
    let mut fleet = Fleet::new(Project::new());
    fleet.set("AWS_SECRET_ACCESS_KEY", "hunter2");
    fleet.set("GFXFORGE_SIGN_KEY", "ours");
    fleet.c_package("closed", "int closed;", None, "[build.env]\nLICENSE_TOKEN = 'hunter3'");
    fleet.run(&["build", "closed", "--cache=www"]).expect(0);
    assert_eq!((fleet.files("www/entries").len(), fleet.files("www/passes").len()), (1, 0));

    fleet.c_package("open", "int open;", None, "");
    fleet.append("open/CMakeLists.txt", "execute_process(COMMAND env)");
    fleet.run(&["build", "open", "--cache=www"]).expect(0);
    assert_ne!(fleet.files("www/passes").len(), 0);
    let log = fs::read_to_string(fleet.files("store/logs").last().unwrap()).unwrap();
    assert!(log.contains("LC_ALL=") && !log.contains("AWS_") && !log.contains("SIGN_KEY"), "{log}");
}
