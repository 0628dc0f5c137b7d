//! Tensile indexes, as JSON values to alter before they are encoded.

use serde_json::{Value, json};

/// A solution whose kernel is in a `.hsaco` if it is `from_source`, and else in a `.co`.
pub fn solution(index: u64, name: &str, from_source: bool) -> Value {
    json!({ "index": index, "name": name, "sizeMapping": { "sourceKernel": from_source } })
}

/// A node that selects among solutions. Its property has an `index` that names none.
pub fn matching(solutions: &[u64]) -> Value {
    let table: Vec<_> =
        solutions.iter().map(|index| json!({ "key": [64, 64], "index": index })).collect();
    json!({ "type": "Matching", "properties": [{ "type": "FreeSizeA", "index": 4242 }], "table": table })
}

/// A node that leads to the shard `stem`.
pub fn placeholder(stem: &str) -> Value {
    json!({ "type": "Placeholder", "value": stem })
}

/// A node with a row for each processor. `None` is the fallback row.
pub fn hardware(rows: &[(Option<&str>, Value)]) -> Value {
    let row = |(processor, library): &(Option<&str>, Value)| {
        let predicate = processor.map_or(json!({ "type": "TruePred" }), |name| {
            let parts = json!([{ "type": "Processor", "value": name }, { "type": "CUCount", "value": 104 }]);
            json!({ "type": "AMDGPU", "value": { "type": "And", "value": parts } })
        });
        json!({ "predicate": predicate, "library": { "type": "ProblemMap", "map": { "Contraction": library } } })
    };
    json!({ "type": "Hardware", "rows": rows.iter().map(row).collect::<Vec<_>>() })
}

/// The bytes of a `.dat` file.
pub fn index(solutions: &[Value], library: &Value) -> Vec<u8> {
    crate::msgpack(&json!({ "solutions": solutions, "library": library }))
}

/// The bytes of a `.dat` file that packs each solution by itself, and states its format last.
pub fn index_of_format(format: u64, solutions: &[Value], library: &Value) -> Vec<u8> {
    let (mut places, mut blob) = (Vec::new(), Vec::new());
    for solution in solutions {
        let packed = crate::msgpack(solution);
        places.extend([solution["index"].clone(), blob.len().into(), packed.len().into()]);
        blob.extend(packed);
    }
    let mut bytes = Vec::new();
    rmp::encode::write_map_len(&mut bytes, 4).unwrap();
    rmp::encode::write_str(&mut bytes, "solutions_blob").unwrap();
    rmp::encode::write_bin(&mut bytes, &blob).unwrap();
    let rest = json!(["solutions_index", places, "library", library, "format_version", format]);
    bytes.extend(rest.as_array().unwrap().iter().flat_map(crate::msgpack));
    bytes
}
