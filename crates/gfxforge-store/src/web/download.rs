//! A streamed body that goes on from where it was cut.

use std::io::{self, Read};
use std::thread::sleep;

use super::client::{ATTEMPTS, Client, pause_after};
use super::curl::Curl;
use super::message::Response;
use crate::Result;

/// An attempt that gets this much further is not counted as a failure.
const HEADWAY: u64 = 1 << 20;

struct Download<'a> {
    client: &'a Client,
    open: Box<dyn Fn(u64) -> Result<Option<Response>> + 'a>,
    curl: Curl,
    /// The bytes that were handed on.
    offset: u64,
    /// How many more are to be dropped, as the server started over.
    repeated: u64,
    failures: u32,
    failed_at: u64,
}

/// `open` makes a streamed request from an offset, and gives none if there is no such object.
pub(crate) fn download<'a>(
    client: &'a Client,
    open: impl Fn(u64) -> Result<Option<Response>> + 'a,
) -> Result<Option<Box<dyn Read + 'a>>> {
    let Some(curl) = open(0)?.and_then(|response| response.stream) else { return Ok(None) };
    let open = Box::new(open);
    let download =
        Download { client, open, curl, offset: 0, repeated: 0, failures: 0, failed_at: 0 };
    Ok(Some(Box::new(download)))
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let room = buffer.len() as u64;
            let wanted = if self.repeated > 0 { self.repeated.min(room) } else { room };
            let fault = match self.curl.read(&mut buffer[..wanted as usize]) {
                Ok(count @ 1..) if self.repeated > 0 => {
                    self.repeated -= count as u64;
                    continue;
                }
                Ok(count) => {
                    self.offset += count as u64;
                    return Ok(count);
                }
                Err(fault) => fault,
            };
            let cause = format!("the transfer was cut ({})", fault.cause);
            if fault.is_timeout() {
                return Err(io::Error::other(self.client.give_up(&cause)));
            }
            if !(fault.may_pass() && self.resume().unwrap_or(false)) {
                return Err(io::Error::other(self.client.error(cause)));
            }
        }
    }
}

impl Download<'_> {
    fn resume(&mut self) -> Result<bool> {
        self.failures = if self.offset >= self.failed_at + HEADWAY { 1 } else { self.failures + 1 };
        self.failed_at = self.offset;
        if self.failures >= ATTEMPTS {
            return Ok(false);
        }
        sleep(pause_after(self.failures));
        let Some(Response { status, stream: Some(curl), .. }) = (self.open)(self.offset)? else {
            return Ok(false);
        };
        (self.curl, self.repeated) = (curl, if status == 206 { 0 } else { self.offset });
        Ok(true)
    }
}
