//! Any web server that serves a cache's folder. It is only read.

use std::io::Read;
use std::path::PathBuf;

use super::interface::{INDEX, Object, Storage, read_small};
use super::payload::Payload;
use crate::web::{Client, Request, Url, download, escaped};
use crate::{Error, Result};

struct WebServer {
    root: Url,
    client: Client,
}

pub(super) fn open(root: Url) -> Result<Box<dyn Storage>> {
    Ok(Box::new(WebServer { client: Client::new(root.to_string())?, root }))
}

impl WebServer {
    fn read_only(&self) -> Error {
        self.client.error("a web server is only read; name the folder or bucket that it serves")
    }
}

impl Storage for WebServer {
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>> {
        let url = name.split('/').fold(self.root.clone(), |url, part| url.child(&escaped(part)));
        download(&self.client, move |offset| {
            let response = self.client.send(&Request::streamed(url.clone(), offset))?;
            let login = match &*self.root.login {
                "" => "a login goes into the address, as in https://USER:PASSWORD@HOST",
                _ => "check the user and password in the address",
            };
            match response.status {
                200 | 206 => Ok(Some(response)),
                404 | 410 => Ok(None),
                _ => Err(self.client.refusal(&response, "", login)),
            }
        })
    }

    fn put(&self, _: &str, _: &Payload<'_>) -> Result<()> {
        Err(self.read_only())
    }

    fn remove(&self, _: &str) -> Result<()> {
        Err(self.read_only())
    }

    fn list(&self, group: &str) -> Result<Vec<String>> {
        let index = read_small(self, INDEX)?.ok_or_else(|| {
            self.client
                .error(format!("it has no {INDEX}, which `cache push` writes; check the path"))
        })?;
        let names = String::from_utf8_lossy(&index);
        let files = names.lines().filter_map(|name| name.strip_prefix(group)?.strip_prefix('/'));
        Ok(files.map(str::to_owned).collect())
    }

    fn describe(&self, _: &str) -> Result<Option<Object>> {
        Err(self.read_only())
    }

    fn address(&self, name: &str) -> PathBuf {
        self.root.child(name).to_string().into()
    }

    fn is_writable(&self) -> bool {
        false
    }
}
