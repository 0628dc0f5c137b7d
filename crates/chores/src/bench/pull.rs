//! The `pull` suite: a large prefix from a signed cache, beside stock tools on the same archive.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, iter};

use anyhow::{Context, Result, ensure};
use gfxforge_store::{Key, Record, Store, remove_tree};
use xshell::{Shell, cmd};

use super::measure::{children_cpu_seconds, median, median_seconds, peak_heap_megabytes};
use crate::checkout;
use crate::tools::{self, Tool};

const TOOLS: &[Tool] = &["curl", "python3", "tar", "zstd"];
/// How many files of each size: a gigabyte in all.
const FILES: [(usize, usize); 2] = [(45, 20_000_000), (2_000, 50_000)];
const NAMES: [&str; 3] = ["cache pull", "curl, then tar", "curl | tar"];

/// Times `cache pull` of a 1 GB prefix over loopback against curl and tar, all in TMPDIR
#[derive(clap::Args)]
pub(super) struct Args {
    /// How often to time each command; the median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Times this gfxforge instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Installs the system packages that are missing
    #[arg(long)]
    install_deps: bool,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    tools::provide(tools::lacking(TOOLS), args.install_deps)?;
    let gfxforge =
        args.binary.map_or_else(|| checkout::release_binary(shell), Ok)?.canonicalize()?;
    let scratch = tempfile::tempdir()?;
    let _inside = shell.push_dir(scratch.path());
    let _no_proxy = shell.push_env("no_proxy", "127.0.0.1");
    install_prefix(&scratch.path().join("source"))?;
    cmd!(shell, "{gfxforge} cache keygen key").quiet().read()?;
    cmd!(shell, "{gfxforge} cache push --store=source --cache=www --sign-key=key")
        .quiet()
        .read()?;
    remove_tree(&scratch.path().join("source"))?;
    let archive = shell.read_dir("www/blobs")?.pop().context("nothing was pushed")?;

    let (_server, root) = serve(shell)?;
    let url = format!("{root}/blobs/{}", archive.file_name().unwrap_or_default().display());
    let steps =
        "curl --silent --fail --output out/archive \"$0\" && tar --zstd -xf out/archive -C out";
    let pipe = "curl --silent --fail \"$0\" | tar --zstd -x -C out";
    let mut commands: [Command; 3] = [
        cmd!(shell, "{gfxforge} cache pull --store=out --cache={root} --trust-key=key.pub").into(),
        cmd!(shell, "sh -c {steps} {url}").into(),
        cmd!(shell, "sh -c {pipe} {url}").into(),
    ];
    let start_afresh = || -> Result<()> {
        shell.remove_path("out")?;
        shell.create_dir("out")?;
        Ok(cmd!(shell, "sync --file-system .").quiet().run()?)
    };

    // The commands take turns, so that other work on the machine slows them alike.
    let mut samples = [const { (Vec::new(), Vec::new()) }; 3];
    for _ in 0..args.runs {
        for (command, (wall, cpu)) in commands.iter_mut().zip(&mut samples) {
            start_afresh()?;
            let before = children_cpu_seconds()?;
            wall.push(median_seconds(1, || {
                ensure!(command.stdout(Stdio::null()).status()?.success(), "{command:?} failed");
                Ok(())
            })?);
            cpu.push(children_cpu_seconds()? - before);
        }
    }
    start_afresh()?;
    let heap = peak_heap_megabytes(commands[0].spawn()?)?;

    let megabytes = archive.metadata()?.len() / 1_000_000;
    println!("1,000 MB in an archive of {megabytes} MB, median of {}", args.runs);
    let ours = median(samples[0].0.clone())?;
    for (at, (name, (wall, cpu))) in NAMES.into_iter().zip(samples).enumerate() {
        let (wall, cpu) = (median(wall)?, median(cpu)?);
        let remark = match at {
            0 => format!("{heap} MB of heap"),
            _ => format!("`cache pull` takes {:.2} times as long", ours / wall),
        };
        println!("{name:16} {wall:6.2} s  {cpu:6.2} s of CPU  {remark}");
    }
    Ok(())
}

fn install_prefix(store: &Path) -> Result<()> {
    let store = Store::open(store)?;
    let record = Record::new("large", "large@=1".to_owned(), Key::default(), Vec::new());
    let claim = store.claim(&record.id, || ())?;
    let (staged, content) = (claim.work().join("stage"), content(2 * FILES[0].1));
    fs::create_dir_all(&staged)?;
    let sizes = FILES.into_iter().flat_map(|(count, bytes)| iter::repeat_n(bytes, count));
    let mut start = 0;
    for (number, bytes) in sizes.enumerate() {
        fs::write(staged.join(format!("{number:04}")), &content[start..start + bytes])?;
        start = (start + bytes + 1) % FILES[0].1;
    }
    claim.install(&staged, record)?;
    Ok(())
}

/// Noise and short repeats, which compress to about a third, as machine code does.
fn content(bytes: usize) -> Vec<u8> {
    let (mut state, mut content) = (1_u64, vec![0; 1 << 16]);
    while content.len() < bytes {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        content.extend(&state.to_be_bytes()[..4]);
        let from = content.len() - 64 - (state >> 20) as usize % 60_000;
        content.extend_from_within(from..from + 4 + (state >> 12) as usize % 28);
    }
    content
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Serves the folder `www`, and gives its URL.
fn serve(shell: &Shell) -> Result<(Server, String)> {
    let mut command: Command =
        cmd!(shell, "python3 -u -m http.server --bind 127.0.0.1 --directory www 0").into();
    let mut server = Server(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let mut line = String::new();
    BufReader::new(server.0.stdout.as_mut().expect("it is piped")).read_line(&mut line)?;
    let url = line.split(['(', ')']).nth(1).context("the web server did not start")?;
    Ok((server, url.trim_end_matches('/').to_owned()))
}
