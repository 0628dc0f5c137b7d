//! The logins in Docker's `config.json`, and in the credential helpers that it names.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use serde_json::Value;

use super::settings::{in_home, read_text, variable};
use crate::patience;
use crate::signing::from_base64;

/// Docker Hub's logins are kept under this name.
const HUB: &str = "https://index.docker.io/v1/";
const MAX_ANSWER_BYTES: u64 = 1 << 20;

pub(super) enum Login {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth refresh token.
    Identity(String),
}

/// The login for a registry, or why there is none.
pub(super) fn find(host: &str) -> Result<Login, String> {
    let server = if host == "registry-1.docker.io" { HUB } else { host };
    if let Some(text) = variable("DOCKER_AUTH_CONFIG")
        && let Some(login) = stored(&parse(&text, "DOCKER_AUTH_CONFIG")?, server)
    {
        return Ok(login);
    }
    let folder = variable("DOCKER_CONFIG").map_or_else(|| in_home(".docker"), Into::into);
    let file = Path::join(&folder, "config.json");
    let config = parse(&read_text(&file)?, &file.to_string_lossy())?;
    let helper = config["credHelpers"][server].as_str().or(config["credsStore"].as_str());
    let from_helper = helper.filter(|name| !name.is_empty()).map(|name| ask_helper(name, server));
    match (from_helper, stored(&config, server)) {
        (Some(Ok(login)), _) | (_, Some(login)) => Ok(login),
        (Some(Err(reason)), None) => Err(reason),
        (None, None) => Err(format!("{} has no login; run `docker login {host}`", file.display())),
    }
}

fn parse(text: &str, source: &str) -> Result<Value, String> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    serde_json::from_str(text)
        .map_err(|error| format!("{source} is not valid JSON at line {}", error.line()))
}

fn stored(config: &Value, server: &str) -> Option<Login> {
    // Old releases of Docker wrote a URL in place of the host.
    let host = |name: &str| name.rsplit("://").next()?.split('/').next().map(str::to_lowercase);
    let entries = config["auths"].as_object()?.iter();
    entries.filter(|(name, _)| host(name) == host(server)).find_map(|(_, entry)| {
        let field = |name: &str| entry[name].as_str().filter(|text| !text.is_empty());
        if let Some(token) = field("identitytoken") {
            return Some(Login::Identity(token.to_owned()));
        }
        let pair = match field("auth") {
            Some(auth) => String::from_utf8(from_base64(auth.as_bytes())?).ok()?,
            None => format!("{}:{}", field("username")?, field("password")?),
        };
        let (user, password) = pair.trim_end_matches(['\r', '\n']).split_once(':')?;
        Some(Login::Password { user: user.to_owned(), password: password.to_owned() })
    })
}

fn ask_helper(name: &str, server: &str) -> Result<Login, String> {
    let program = format!("docker-credential-{name}");
    let answer: Value = serde_json::from_str(&run_helper(&program, server)?).unwrap_or_default();
    match (answer["Username"].as_str(), answer["Secret"].as_str().filter(|s| !s.is_empty())) {
        (Some("<token>"), Some(token)) => Ok(Login::Identity(token.to_owned())),
        (Some(user), Some(password)) => {
            Ok(Login::Password { user: user.to_owned(), password: password.to_owned() })
        }
        _ => Err(format!("{program} gave no login for {server}")),
    }
}

/// What it prints. One that waits for a locked key ring must not hold up a build for ever.
fn run_helper(program: &str, server: &str) -> Result<String, String> {
    let patience = patience().map_err(|error| error.to_string())?;
    let mut command = Command::new(program);
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("cannot start {program}: {error}"))?;
    // A helper with only one login need not read the question.
    let _ = child.stdin.take().expect("it is piped").write_all(server.as_bytes());
    let output = child.stdout.take().expect("it is piped").take(MAX_ANSWER_BYTES);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::read_to_string(output).unwrap_or_default()));
    let answer = receiver.recv_timeout(patience);
    let _ = child.kill();
    let _ = child.wait();
    answer.map_err(|_| {
        format!("{program} did not answer in time; GFXFORGE_CACHE_TIMEOUT gives it longer")
    })
}
