//! MinIO and Docker's registry, behind a tap that can kill them in the middle of a transfer.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;

use super::fleet::Fleet;
use crate::project::{Run, wait_until};

pub(super) const PASSWORD: &str = "registry-password";
/// What `htpasswd -B` makes of it.
const PASSWORD_HASH: &str = "$2b$04$QIQZeTZn3YY4HdBRr5mIk.NWp4bD.pcRY.dsuQNBMkYL4NNmS80Xq";
const USER: &str = "fleet-builder";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    S3,
    Registry,
}

pub(super) struct Server {
    kind: Kind,
    /// The tap's, which stays the same when the server is started again.
    host: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// The process, and where it listens.
    running: Mutex<Option<(Child, String)>>,
    bytes_to_live: AtomicI64,
}

impl Server {
    /// Starts it, and gives `fleet` its login.
    pub(super) fn new(kind: Kind, fleet: &mut Fleet) -> Self {
        let tap = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = tap.local_addr().unwrap().to_string();
        let server = Self { kind, host, shared: Arc::default() };
        let shared = Arc::clone(&server.shared);
        thread::spawn(move || tap.incoming().flatten().for_each(|client| shared.connect(client)));
        server.start(fleet);
        server.log_in(fleet, PASSWORD);
        if kind == Kind::S3 {
            wait_until(|| Run::of(server.s3_curl("").args(["--request", "PUT"])).status == Some(0));
        }
        server
    }

    /// The option that makes it a cache.
    pub(super) fn option(&self) -> String {
        match self.kind {
            Kind::S3 => "--cache=s3://fleet/our cache+".to_owned(),
            Kind::Registry => format!("--cache=oci://{}/fleet/cache", self.host),
        }
    }

    pub(super) fn log_in(&self, fleet: &mut Fleet, password: &str) {
        fleet.set("AWS_ENDPOINT_URL", &format!("http://{}", self.host));
        fleet.set("AWS_ACCESS_KEY_ID", USER);
        fleet.set("AWS_SECRET_ACCESS_KEY", password);
        let config = json!({ "auths": { &self.host: { "username": USER, "password": password } } });
        fleet.write("docker/config.json", &config.to_string());
    }

    /// Starts it on the data that it had.
    pub(super) fn start(&self, fleet: &Fleet) {
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let (mut command, health) = match self.kind {
            Kind::S3 => (Command::new("minio"), "minio/health/cluster"),
            Kind::Registry => (Command::new("docker-registry"), ""),
        };
        if self.kind == Kind::S3 {
            command.args(["server", "--certs-dir=certs", "--address", &host, "server-data"]);
            command.envs([("MINIO_ROOT_USER", USER), ("MINIO_ROOT_PASSWORD", PASSWORD)]);
            command.envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]);
        } else {
            let users = fleet.write("htpasswd", &format!("{USER}:{PASSWORD_HASH}\n"));
            let config = json!({
                "version": "0.1",
                "http": { "addr": host },
                "auth": { "htpasswd": { "realm": "fleet", "path": users } },
                "storage": {
                    "filesystem": { "rootdirectory": fleet.path("server-data") },
                    "delete": { "enabled": true },
                },
            });
            command.arg("serve").arg(fleet.write("registry.yml", &config.to_string()));
        }
        let log = File::create(fleet.path("server.log")).unwrap();
        let child = command.current_dir(&fleet.root).stdout(Stdio::null()).stderr(log).spawn();
        let child = child.expect("`cargo xtask test --full --install-deps` installs the server");
        self.shared.bytes_to_live.store(i64::MAX, Ordering::SeqCst);
        *self.shared.running.lock().unwrap() = Some((child, host));
        wait_until(|| Run::of(&mut self.curl(health)).status == Some(0));
    }

    /// It is killed once so many more bytes have passed, either way.
    pub(super) fn kill_after(&self, bytes: i64) {
        self.shared.bytes_to_live.store(bytes, Ordering::SeqCst);
    }

    pub(super) fn is_dead(&self) -> bool {
        self.shared.running.lock().unwrap().is_none()
    }

    fn curl(&self, path: &str) -> Command {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--fail", "--noproxy", "*"]);
        curl.arg(format!("http://{}/{path}", self.host));
        curl
    }

    /// A request for a path in the bucket, signed by curl itself.
    pub(super) fn s3_curl(&self, path: &str) -> Command {
        let mut curl = self.curl(&format!("fleet{path}"));
        curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", &format!("{USER}:{PASSWORD}")]);
        curl.args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        curl
    }

    /// Replaces an object of the cache at `folder`, as one who has the login and no key would.
    pub(super) fn overwrite(&self, fleet: &Fleet, folder: &str, name: &str, content: &[u8]) {
        let file = fleet.path("forged");
        std::fs::write(&file, content).unwrap();
        if self.kind == Kind::S3 {
            Run::of(self.s3_curl(&format!("/{folder}/{name}")).arg("-T").arg(file)).expect(0);
            return;
        }
        let curl = |path: &str, words: &[&str]| {
            let mut curl = self.curl(path);
            curl.args(["--user", &format!("{USER}:{PASSWORD}")]).args(words);
            Run::of(curl.current_dir(&fleet.root)).expect(0).stdout
        };
        let digest = format!("sha256:{}", gfxforge_store::digest_bytes(content));
        let uploads = format!("v2/fleet/{folder}/blobs/uploads/");
        let place = curl(&uploads, &["-XPOST", "--write-out", "%header{location}"]);
        let place = place.splitn(4, '/').nth(3).unwrap();
        curl(&format!("{place}&digest={digest}"), &["-T", "forged"]);
        let tag = format!("v2/fleet/{folder}/manifests/{}", name.replace('/', "_"));
        let kind = "application/vnd.oci.image.manifest.v1+json";
        let manifest = curl(&tag, &["--header", &format!("Accept: {kind}")]);
        let mut manifest: serde_json::Value = manifest.parse().unwrap();
        manifest["layers"][0]["digest"] = digest.into();
        manifest["layers"][0]["size"] = content.len().into();
        fleet.write("forged", &manifest.to_string());
        curl(&tag, &["--header", &format!("Content-Type: {kind}"), "-T", "forged"]);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.kill();
    }
}

impl Shared {
    fn kill(&self) {
        if let Some((mut child, _)) = self.running.lock().unwrap().take() {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }

    fn connect(self: &Arc<Self>, client: TcpStream) {
        let host = self.running.lock().unwrap().as_ref().map(|running| running.1.clone());
        let Some(Ok(server)) = host.map(TcpStream::connect) else { return };
        let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
        for (mut from, mut to) in [(client, server), back] {
            let shared = Arc::clone(self);
            thread::spawn(move || {
                let (mut chunk, _) = (vec![0; 1 << 16], to.set_nodelay(true));
                while let Ok(count @ 1..) = from.read(&mut chunk) {
                    if shared.bytes_to_live.fetch_sub(count as i64, Ordering::SeqCst) <= 0 {
                        shared.kill();
                        break;
                    }
                    if to.write_all(&chunk[..count]).is_err() {
                        break;
                    }
                }
                let _ = [from, to].map(|end| end.shutdown(Shutdown::Both));
            });
        }
    }
}
