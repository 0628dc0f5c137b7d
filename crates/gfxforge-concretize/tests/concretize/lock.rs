//! Lock files.

use gfxforge_concretize::Lock;

use crate::{Stack, request};

fn lock(low: &str, cells: &[&str], digest: &str) -> (Stack, Lock) {
    let stack = Stack::new(&[("top", "dependency = [{ spec = 'low' }]"), ("low", low)]);
    let mut lock = Lock::default();
    for cell in cells {
        let graph = stack.graph(cell);
        lock.add(cell, &request(cell), &graph, |index| {
            let digest = if graph.nodes[index].name == "low" { digest } else { "same" };
            [("source".to_owned(), digest.to_owned())].into()
        });
    }
    (stack, lock)
}

#[test]
fn drift_names_the_change_once_where_it_starts() {
    let on = "variants.x.default = true";
    let (_, locked) = lock(on, &["top", "low"], "aa");
    assert!(locked.drift(&lock(on, &["top", "low"], "aa").1).is_empty());
    assert_eq!(
        locked.drift(&lock("variants.x.default = false", &["top", "low"], "bb").1),
        [
            "low, top: low: source was `aa`, and is now `bb`",
            "low, top: low: variant x was `+x`, and is now `~x`"
        ]
    );
    assert_eq!(
        locked.drift(&lock(on, &["top", "top@1"], "aa").1),
        ["low: locked, but no longer in the matrix", "top@1: not in the lock file"]
    );
}

#[test]
fn a_lock_reads_back_and_a_newer_one_is_refused() {
    let (stack, locked) = lock("variants.x.default = ['a', 'b']", &["top"], "aa");
    let file = stack.folder.path().join("matrix.lock");
    let read = |text: String| {
        std::fs::write(&file, text).unwrap();
        Lock::read(&file).map_err(|error| error.to_string())
    };
    assert_eq!(read(format!("\u{feff}{}", locked.to_json().replace('\n', "\r\n"))), Ok(locked));
    assert!(read("{\"format\": 2}".to_owned()).unwrap_err().contains("update gfxforge"));
    assert!(read("<<<<<<< HEAD".to_owned()).unwrap_err().contains("line 1"));
}
