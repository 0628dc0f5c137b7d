//! A web server whose answers a test decides.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub(super) struct Asked {
    pub method: String,
    /// With its query.
    pub path: String,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Asked {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value)
    }
}

pub(super) struct Mock {
    /// With its port.
    pub host: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl Mock {
    /// `respond` gives the bytes to send. With none, the client is left waiting.
    pub(super) fn new(respond: impl Fn(&Asked) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { host: listener.local_addr().unwrap().to_string(), log: Arc::default() };
        let (log, respond) = (Arc::clone(&mock.log), Arc::new(respond));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, respond) = (Arc::clone(&log), Arc::clone(&respond));
                thread::spawn(move || -> io::Result<()> {
                    let asked = read_request(&stream)?;
                    log.lock().unwrap().push(asked.clone());
                    match &*respond(&asked) {
                        [] => stream.read(&mut [0]).map(drop),
                        bytes => stream.write_all(bytes),
                    }
                });
            }
        });
        mock
    }

    pub(super) fn serving(folder: PathBuf) -> Self {
        Self::new(move |asked| file(&folder, asked))
    }

    /// The option that makes it a cache.
    pub(super) fn option(&self) -> String {
        format!("--cache=http://{}", self.host)
    }

    /// The requests so far that have `part` in their path.
    pub(super) fn asked(&self, part: &str) -> Vec<Asked> {
        self.log.lock().unwrap().iter().filter(|each| each.path.contains(part)).cloned().collect()
    }
}

fn read_request(mut stream: &TcpStream) -> io::Result<Asked> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let lines: Vec<String> = lines.collect();
    let mut words =
        lines.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
    let headers = lines[1..].iter().filter_map(|line| line.split_once(": "));
    let mut asked = Asked {
        method: words.next().unwrap(),
        path: words.next().unwrap(),
        headers: headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
        body: Vec::new(),
    };
    if !asked.header("expect").is_empty() {
        stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    reader
        .take(asked.header("content-length").parse().unwrap_or(0))
        .read_to_end(&mut asked.body)?;
    Ok(asked)
}

pub(super) fn answer(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let (body, headers) = (body.as_ref(), headers.iter().map(|line| format!("{line}\r\n")));
    let head = format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\n", body.len());
    [(head + &headers.collect::<String>() + "\r\n").as_bytes(), body].concat()
}

/// What a plain web server answers. It knows no ranges.
pub(super) fn file(folder: &Path, asked: &Asked) -> Vec<u8> {
    match fs::read(folder.join(&asked.path.split('?').next().unwrap()[1..])) {
        Ok(bytes) => answer(200, &[], bytes),
        Err(_) => answer(404, &[], "no such file"),
    }
}
