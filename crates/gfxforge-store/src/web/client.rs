//! Talks to the server of one cache: follows redirects, retries, and knows when to give up.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use super::message::{Request, Response};
use crate::{Error, Result};

pub(super) const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 10;
const MAX_CAUSE_CHARACTERS: usize = 500;
const BUSY: [u16; 6] = [408, 429, 500, 502, 503, 504];

/// How long a server may keep a transfer waiting: `GFXFORGE_CACHE_TIMEOUT`, or 15 seconds.
pub fn patience() -> Result<Duration> {
    const VARIABLE: &str = "GFXFORGE_CACHE_TIMEOUT";
    let text = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty());
    match text.map_or(Ok(15), |text| text.trim().parse()) {
        Ok(seconds @ 1..=3600) => Ok(Duration::from_secs(seconds)),
        _ => Err(Error::Setting(format!("{VARIABLE} must be a number of seconds from 1 to 3600"))),
    }
}

pub(crate) struct Client {
    /// The cache's address, as it may be shown.
    pub cache: String,
    patience: Duration,
    /// Why the server is asked nothing more in this run.
    given_up: OnceLock<String>,
    secrets: Mutex<Vec<String>>,
}

impl Client {
    pub(crate) fn new(cache: String) -> Result<Self> {
        let (given_up, secrets) = Default::default();
        Ok(Self { cache, patience: patience()?, given_up, secrets })
    }

    /// Keeps `secret` out of errors, even if the server quotes it.
    pub(crate) fn conceal(&self, secret: &str) {
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        if !secret.is_empty() && !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.to_owned());
        }
    }

    pub(crate) fn error(&self, cause: impl ToString) -> Error {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        let cause = secrets.iter().fold(cause.to_string(), |text, each| text.replace(each, "***"));
        let cause = cause.chars().filter(|c| !c.is_control()).take(MAX_CAUSE_CHARACTERS);
        Error::Remote { cache: self.cache.clone(), cause: cause.collect() }
    }

    /// The error for an answer that was not hoped for. `login` says whose access was tried.
    pub(crate) fn refusal(&self, response: &Response, detail: &str, login: &str) -> Error {
        let answer = format!("HTTP {} {detail}", response.status);
        self.error(match response.status {
            401 | 403 => format!("access was refused ({}); {login}", answer.trim_end()),
            _ => format!("the server answered {}", answer.trim_end()),
        })
    }

    /// Makes every later request fail at once, with the same error.
    pub(super) fn give_up(&self, cause: &str) -> Error {
        self.error(self.given_up.get_or_init(|| cause.to_owned()))
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.given_up.get().is_some()
    }

    /// Any answer but a redirect, or one that says to try again.
    pub(crate) fn send(&self, request: &Request<'_>) -> Result<Response> {
        let mut request = request.clone();
        for _ in 0..MAX_REDIRECTS {
            let response = self.send_with_retries(&request)?;
            let is_redirect = matches!(response.status, 301..=303 | 307 | 308);
            match response.header("location").filter(|_| is_redirect && request.only_reads()) {
                None => return Ok(response),
                Some(location) => {
                    let next = request.url.follow(location).map_err(|reason| {
                        self.error(format!("it redirects to a bad address: {reason}"))
                    })?;
                    if !next.is_same_server(&request.url) {
                        request.headers.retain(|(name, _)| *name == "accept");
                    }
                    request.url = next;
                }
            }
        }
        Err(self.give_up("it redirects without end"))
    }

    fn send_with_retries(&self, request: &Request<'_>) -> Result<Response> {
        let (mut attempt, mut waited) = (0, Duration::ZERO);
        loop {
            if let Some(cause) = self.given_up.get() {
                return Err(self.error(cause));
            }
            attempt += 1;
            let answer = request.send_once(self.patience);
            let asked = match &answer {
                Ok(response) if BUSY.contains(&response.status) => Some(retry_after(response)),
                Err(fault) if fault.may_pass() => Some(Duration::ZERO),
                _ => None,
            };
            let pause = asked.map(|asked| asked.max(pause_after(attempt)));
            let pause =
                pause.filter(|pause| attempt < ATTEMPTS && waited + *pause <= self.patience);
            match (answer, pause) {
                (_, Some(pause)) => {
                    sleep(pause);
                    waited += pause;
                }
                // A server that cannot take an upload may still have something to give.
                (Ok(response), _) if asked.is_none() || !request.only_reads() => {
                    return Ok(response);
                }
                (Ok(response), _) => {
                    return Err(
                        self.give_up(&format!("it keeps answering HTTP {}", response.status))
                    );
                }
                (Err(fault), _) if fault.may_pass() && !request.only_reads() => {
                    return Err(self.error(format!("the upload was cut ({})", fault.cause)));
                }
                (Err(fault), _) => {
                    return Err(self.give_up(&format!("it does not answer ({})", fault.cause)));
                }
            }
        }
    }
}

fn retry_after(response: &Response) -> Duration {
    let seconds = response.header("retry-after").and_then(|text| text.parse::<u32>().ok());
    Duration::from_secs(seconds.unwrap_or(0).into())
}

/// It doubles each time, and varies so that the machines of a fleet do not come back together.
pub(crate) fn pause_after(attempt: u32) -> Duration {
    let percent = 75 + RandomState::new().hash_one(attempt) % 50;
    FIRST_PAUSE * (1 << (attempt - 1)) * percent as u32 / 100
}
