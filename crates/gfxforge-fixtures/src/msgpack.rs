//! The encoding of indexes and archives.

use serde_json::Value;

/// Encodes JSON as MessagePack. Keys come out sorted, which is not the order that Tensile writes.
pub fn msgpack(value: &Value) -> Vec<u8> {
    use rmp::encode;
    let mut bytes = Vec::new();
    match value {
        Value::Null => encode::write_nil(&mut bytes).unwrap(),
        Value::Bool(flag) => encode::write_bool(&mut bytes, *flag).unwrap(),
        Value::Number(number) => {
            _ = encode::write_uint(&mut bytes, number.as_u64().unwrap()).unwrap()
        }
        Value::String(text) => encode::write_str(&mut bytes, text).unwrap(),
        Value::Array(items) => {
            encode::write_array_len(&mut bytes, items.len() as u32).unwrap();
            bytes.extend(items.iter().flat_map(msgpack));
        }
        Value::Object(fields) => {
            encode::write_map_len(&mut bytes, fields.len() as u32).unwrap();
            for (key, field) in fields {
                encode::write_str(&mut bytes, key).unwrap();
                bytes.extend(msgpack(field));
            }
        }
    }
    bytes
}
