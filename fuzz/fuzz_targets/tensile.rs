//! Tensile's indexes, and the two that hipBLASLt adds, plain and compressed.

#![no_main]

use gfxforge_fixtures::device::Method;
use gfxforge_fixtures::msgpack;
use gfxforge_fixtures::tensile::{
    hardware, index, index_of_format, matching, placeholder, solution,
};
use gfxforge_inspect::tensile::{Index, expand, extension_kernels, mapped_stems};
use serde_json::json;

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("tensile", seeds), |data: &[u8]| {
    let Ok(data) = expand(data) else { return };
    let data = &*data;
    let _ = (mapped_stems(data), extension_kernels(data, "gfx90a"));
    let Ok(index) = Index::parse(data) else { return };
    // No row names this processor, since a name is shorter than its file.
    let fallback = index.reach(&"x".repeat(data.len()));
    for processor in index.processors() {
        // Every processor takes the fallback rows too.
        if let Ok(reach) = index.reach(&processor) {
            let fallback = fallback.as_ref().unwrap();
            assert!(fallback.stems.is_subset(&reach.stems));
            assert!(fallback.solutions.iter().all(|solution| reach.solutions.contains(solution)));
        }
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let solutions = [solution(1, "a", true), solution(600_000_000, "b", false)];
    let single = json!({ "type": "Single", "index": 600_000_000 });
    let tree = json!({ "type": "DecisionTree", "trees": [{ "value": matching(&[1]) }], "nullValue": single });
    let either = ["gfx90a", "gfx942"].map(|name| json!({ "type": "Processor", "value": name }));
    let row = json!({ "predicate": { "type": "Or", "value": either }, "library": single });
    let extension = json!({ "co_path": "extop.co", "func_name": "a" });
    let packed = index_of_format(2, &solutions, &matching(&[1]));
    vec![
        Method::Zlib.compress(&packed),
        Method::Zstd.compress(&packed),
        packed,
        index(&[], &hardware(&[(Some("gfx90a"), placeholder("own")), (None, placeholder("any"))])),
        index(&solutions, &hardware(&[(Some("gfx90a"), matching(&[1])), (None, single.clone())])),
        index(&solutions, &tree),
        index(&solutions, &json!({ "type": "Problem", "rows": [row] })),
        index(
            &[json!({ "index": 1, "kernelName": "a" })],
            &json!({ "type": "FreeSize", "table": [1] }),
        ),
        msgpack(&json!({ "0": "TensileLibrary_S_gfx90a" })),
        msgpack(&json!({ "gfx90a:xnack-": { "Softmax": { "S": [extension] } } })),
    ]
}
