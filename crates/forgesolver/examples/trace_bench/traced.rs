//! Runs a workload in a process of its own, since a process has one trace.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

use crate::Result;

pub(crate) struct Run {
    /// What the workload printed.
    pub numbers: Vec<f64>,
}

pub(crate) struct Trace {
    pub profiler: String,
    /// In the order in which they started.
    pub events: Vec<Value>,
}

impl Run {
    pub(crate) fn untraced(folder: &Path, workload: &str, n: usize) -> Result<Self> {
        Self::new(folder, workload, n, Path::new(""))
    }

    pub(crate) fn traced(folder: &Path, workload: &str, n: usize) -> Result<(Self, Trace)> {
        let file = tempfile::NamedTempFile::new()?;
        let run = Self::new(folder, workload, n, file.path())?;
        let trace = serde_json::from_slice(&fs::read(file.path())?);
        Ok((run, Trace::new(trace.map_err(|error| format!("no trace was written: {error}"))?)?))
    }

    fn new(folder: &Path, workload: &str, n: usize, trace: &Path) -> Result<Self> {
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let folders =
            [folder.to_owned()].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        let output = Command::new(env::current_exe()?)
            .args(["--workload", workload, &n.to_string()])
            .env("LD_LIBRARY_PATH", env::join_paths(folders)?)
            .env("FORGE_TRACE", trace)
            .env_remove("FORGE_TRACE_MAX_EVENTS")
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(format!("the workload ended with {}", output.status).into());
        }
        let text = String::from_utf8(output.stdout)?;
        Ok(Self { numbers: text.lines().map(str::parse).collect::<std::result::Result<_, _>>()? })
    }
}

impl Trace {
    fn new(mut file: Value) -> Result<Self> {
        let mut events: Vec<Value> = serde_json::from_value(file["traceEvents"].take())?;
        let other = &file["otherData"];
        if other["dropped_events"] != 0 || other["lost_events"] != 0 {
            return Err(format!("the trace is not whole: {other}").into());
        }
        let start = |event: &Value| event["ts"].as_f64().unwrap_or_default();
        events.sort_by(|a, b| start(a).total_cmp(&start(b)));
        Ok(Self { profiler: other["profiler"].as_str().unwrap_or_default().to_owned(), events })
    }

    /// Fails unless there are some, and each has its grid.
    pub(crate) fn kernels(&self) -> Result<Vec<&Value>> {
        let kernels: Vec<_> = self.events.iter().filter(|event| event["cat"] == "kernel").collect();
        match kernels.iter().find(|kernel| !kernel["args"]["grid"].is_array()) {
            Some(bare) => Err(format!("a kernel has no details: {bare}").into()),
            None if kernels.is_empty() => Err("the trace has no kernels".into()),
            None => Ok(kernels),
        }
    }
}
