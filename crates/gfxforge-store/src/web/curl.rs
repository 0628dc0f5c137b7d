//! One run of `curl`. Its settings go in on stdin, so no secret shows in the list of processes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

const MAX_HEADER_BYTES: u64 = 1 << 20;
const PIPE_BYTES: usize = 1 << 20;
const TIMED_OUT: i32 = 28;
/// Exit statuses for a connection that was refused or broke.
const PASSING: [i32; 8] = [7, 16, 18, 35, 52, 55, 56, 92];

/// Why an exchange did not come to its end.
pub(super) struct Fault {
    pub cause: String,
    status: Option<i32>,
}

impl Fault {
    pub(super) fn lasting(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), status: None }
    }

    pub(super) fn may_pass(&self) -> bool {
        self.status.is_some_and(|status| PASSING.contains(&status))
    }

    pub(super) fn is_timeout(&self) -> bool {
        self.status == Some(TIMED_OUT)
    }
}

pub(super) struct Curl {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Curl {
    pub(super) fn start(settings: &[(&str, String)]) -> Result<Self, Fault> {
        let mut command = Command::new("curl");
        // A `.curlrc` could change the form of the output.
        command.args(["--disable", "--silent", "--show-error", "--globoff", "--include"]);
        command.args(["--suppress-connect-headers", "--no-buffer", "--proto", "=http,https"]);
        command.args(["--config", "-"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| Fault::lasting(format!("cannot start curl: {error}; install it")))?;
        let lines: String =
            settings.iter().map(|(name, value)| format!("{name} = {}\n", quoted(value))).collect();
        // If curl has ended already, its exit status tells why.
        let _ = child.stdin.take().expect("it is piped").write_all(lines.as_bytes());
        let output = child.stdout.take().expect("it is piped");
        let _ = rustix::pipe::fcntl_setpipe_size(&output, PIPE_BYTES);
        Ok(Self { child, output: BufReader::new(output) })
    }

    /// The status and the headers, whose names are in lower case.
    pub(super) fn head(&mut self) -> Result<(u16, Vec<(String, String)>), Fault> {
        let (mut status, mut headers) = (None, Vec::new());
        for line in self.output.by_ref().take(MAX_HEADER_BYTES).split(b'\n') {
            let line = line.map_err(Fault::lasting)?;
            let line = String::from_utf8_lossy(&line);
            match (status, line.split_once(':')) {
                (None, _) => status = line.split_whitespace().nth(1).and_then(|s| s.parse().ok()),
                (_, Some((name, value))) => {
                    headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
                }
                _ if !line.trim().is_empty() => {}
                (Some(100..200), _) => (status, headers) = (None, Vec::new()),
                (Some(status), _) => return Ok((status, headers)),
            }
        }
        self.read(&mut [0])?;
        Err(Fault::lasting("its answer is not HTTP"))
    }

    /// Reads the body. Its end is a fault unless all of it came.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Fault> {
        match self.output.read(buffer) {
            Ok(0) if !buffer.is_empty() => self.finish().map(|()| 0),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.read(buffer),
            read => read.map_err(Fault::lasting),
        }
    }

    /// The body, or its first `limit` bytes.
    pub(super) fn body(mut self, limit: u64) -> Result<Vec<u8>, Fault> {
        let mut body = Vec::new();
        self.output.by_ref().take(limit).read_to_end(&mut body).map_err(Fault::lasting)?;
        self.read(&mut [0])?;
        Ok(body)
    }

    fn finish(&mut self) -> Result<(), Fault> {
        let said = self.child.stderr.take().and_then(|stderr| io::read_to_string(stderr).ok());
        let status = self.child.wait().map_err(Fault::lasting)?;
        if status.success() {
            return Ok(());
        }
        let line = said.as_ref().and_then(|said| said.lines().next()).map(without_logins);
        Err(Fault {
            cause: line.unwrap_or_else(|| format!("curl: {status}")),
            status: status.code(),
        })
    }
}

impl Drop for Curl {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn quoted(value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", value.replace(['\n', '\r', '\0'], ""))
}

/// Curl quotes a proxy's address when it cannot parse it.
fn without_logins(line: &str) -> String {
    let words = line.split(' ').map(|word| if word.contains('@') { "***" } else { word });
    words.collect::<Vec<_>>().join(" ")
}
