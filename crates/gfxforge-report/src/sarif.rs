//! SARIF 2.1.0, with all that GitHub's code scanning asks of it.

use gfxforge_verify::{Code, Finding, Report, Severity, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::words::{file_name, printable};
use crate::{Cell, CellVerdict, Error, findings};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;
const NOT_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const CELL_RULE: &str = "unexpected-cell";

pub(crate) fn install(report: &Report, paths: &[String]) -> Result<String, Error> {
    let fallback = paths.first().map_or(".", String::as_str);
    let results = report.findings.iter().map(|finding| {
        let file = finding.file.as_deref().unwrap_or(fallback);
        about(finding, file, &findings::readable(finding), level(finding.severity), file)
    });
    write(results.collect(), report.verdict != Verdict::Unchecked)
}

/// The errors of a cell that fails as expected are notes.
pub(crate) fn cells(cells: &[Cell]) -> Result<String, Error> {
    let mut results = Vec::new();
    for cell in cells {
        if let Some(surprise) = cell.surprise() {
            let message = format!("{}: {surprise}", cell.name);
            results.push(result(CELL_RULE, "error", &message, &cell.name, &[&cell.name]));
        }
        for finding in &cell.findings {
            let file = finding.file.as_deref().unwrap_or(&cell.name);
            let message = format!("{}: {}", cell.name, findings::readable(finding));
            let level = match finding.severity {
                Severity::Error if cell.wrong_verdict().is_none() => "note",
                severity => level(severity),
            };
            // A prefix's name holds a hash, which would make every build's alerts new ones.
            let identity = format!("{}/{}", cell.name, file_name(file));
            results.push(about(finding, file, &message, level, &identity));
        }
    }
    write(results, cells.iter().all(|cell| cell.verdict != CellVerdict::Unchecked))
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}

fn about(finding: &Finding, file: &str, message: &str, level: &str, identity: &str) -> Value {
    let target = finding.target.as_ref().map(ToString::to_string);
    let facts = [("symbol", &finding.symbol), ("library", &finding.library), ("target", &target)];
    let mut key = vec![identity];
    key.extend(facts.iter().map(|(_, value)| value.as_deref().unwrap_or_default()));
    let mut result = result(finding.code.name(), level, message, file, &key);
    for (name, value) in facts.into_iter().filter(|(_, value)| value.is_some()) {
        result["properties"][name] = json!(value);
    }
    result
}

fn result(rule: &str, level: &str, message: &str, file: &str, key: &[&str]) -> Value {
    let fingerprint = Sha256::digest(format!("{rule}\0{}", key.join("\0")));
    json!({
        "ruleId": rule,
        "level": level,
        "message": { "text": literal(message) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": utf8_percent_encode(file, NOT_IN_URI).to_string() },
            // A binary has no lines, but GitHub wants one.
            "region": { "startLine": 1 },
        }}],
        "partialFingerprints": { "primaryLocationLineHash": hex::encode(&fingerprint[..16]) },
    })
}

/// In a SARIF message, braces hold placeholders and `[text](target)` is a link.
fn literal(message: &str) -> String {
    let text = printable(message).replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
    } else {
        text
    }
}

fn rule(id: &str, meaning: &str, help: &str, severity: Severity) -> Value {
    json!({
        "id": id,
        "shortDescription": { "text": meaning },
        "fullDescription": { "text": format!("{meaning}.") },
        "help": { "text": format!("To mend it, {help}.") },
        "defaultConfiguration": { "level": level(severity) },
    })
}

fn write(mut results: Vec<Value>, finished: bool) -> Result<String, Error> {
    let of_code = |&code: &Code| {
        rule(code.name(), code.meaning(), findings::advice(code), code.default_severity())
    };
    let mut rules: Vec<Value> = Code::ALL.iter().map(of_code).collect();
    let (meaning, help) =
        ("A cell did not come out as expected", "read the cell's report and logs");
    rules.push(rule(CELL_RULE, meaning, help, Severity::Error));

    let mut invocation = json!({ "executionSuccessful": finished });
    if results.len() > MAX_RESULTS {
        let text = format!("Only {MAX_RESULTS} of {} results are listed.", results.len());
        invocation["toolExecutionNotifications"] = json!([{ "message": { "text": text } }]);
        results.sort_by_key(|result| result["level"] != "error");
        results.truncate(MAX_RESULTS);
    }
    let driver =
        json!({ "name": "gfxforge", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules });
    crate::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "invocations": [invocation], "results": results }],
    }))
}
