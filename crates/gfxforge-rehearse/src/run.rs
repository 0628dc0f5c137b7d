//! Starts the command on the stand-in, and serves it until it has ended.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, fs, thread};

use gfxforge_report::{LaunchedKernel, Rehearsal};
use gfxforge_target::{Target, TargetId};
use gfxforge_verify::policy::Policy;

use crate::ending::Ending;
use crate::gpu::Gpu;
use crate::interrupt;
use crate::protocol::Question;
use crate::session::Session;
use crate::stand_in::StandIn;

/// How long the processes that a command leaves behind are waited for.
const GRACE: Duration = Duration::from_secs(5);
/// How long an interrupted command has to end by itself.
const LAST_CALL: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(5);
const MESSAGE_BYTES_KEPT: usize = 16 << 10;
const GPU_OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// Runs `command` as if `target`, which is no generic family, were this machine's one GPU. An error
/// means that it could not be started. After the report, call [`crate::pass_on_interrupt`].
pub fn rehearse(mut command: Command, target: TargetId, policy: &Policy) -> io::Result<Rehearsal> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let name = format!("gfxforge-rehearse-{}-{now}", std::process::id());
    let address = SocketAddr::from_abstract_name(&name)?;
    let listener = UnixListener::bind_addr(&address)?;
    let stand_in = StandIn::new(&name)?;
    prepare(&mut command, target, &stand_in);

    let (session, is_over) = (Mutex::new(Session::new(target)), AtomicBool::new(false));
    let messages = Arc::new(Mutex::new(Vec::new()));
    let held = interrupt::Held::new();
    let (status, is_left_running) = thread::scope(|scope| {
        scope.spawn(|| {
            for stream in listener.incoming().take_while(|_| !is_over.load(Ordering::SeqCst)) {
                if let Ok(question) = stream.and_then(Question::receive) {
                    let answer = locked(&session).answer(&question);
                    question.answer(answer);
                }
            }
            // No process waits for an answer that will not come.
            drop(listener);
        });
        let ended = wait_for(&mut command, &session, &messages);
        is_over.store(true, Ordering::SeqCst);
        let _ = UnixStream::connect_addr(&address);
        ended
    })?;
    drop(held);
    let is_interrupted = interrupt::received().is_some();

    let mut record = session.into_inner().unwrap_or_else(PoisonError::into_inner).finish();
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().display();
    if is_left_running && !is_interrupted {
        record.doubt(format!("{program} left a process running that uses HIP"));
    }
    let messages = String::from_utf8_lossy(&locked(&messages)).into_owned();
    let ending = Ending { program: program.to_string(), status, is_interrupted, messages };
    let mut rehearsal = Rehearsal::new(
        ending.program.clone(),
        Target::Amd(target),
        policy.judge_run(ending.findings(&mut record, target)),
    );
    rehearsal.launches = record.launches;
    let counted = |((file, kernel), launches)| LaunchedKernel { kernel, file, launches };
    rehearsal.kernels = record.counts.into_iter().map(counted).collect();
    rehearsal.files = record.files.iter().map(|path| path.display().to_string()).collect();
    Ok(rehearsal)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn prepare(command: &mut Command, target: TargetId, stand_in: &StandIn) {
    let list = |name: &str, own: &str| {
        let given = env::var_os(name).filter(|value| !value.is_empty());
        Vec::from_iter(given.into_iter().chain([OsString::from(own)])).join(":".as_ref())
    };
    command.env("LD_PRELOAD", list("LD_PRELOAD", &stand_in.preload));
    // AddressSanitizer refuses to start behind a preloaded library.
    command.env("ASAN_OPTIONS", list("ASAN_OPTIONS", "verify_asan_link_order=0"));
    command.env("GFXFORGE_REHEARSAL", target.to_string());
    // An override for another family is meant for this machine's own GPU.
    if env::var(GPU_OVERRIDE).is_ok_and(|value| Gpu::disguise(target.processor, &value).is_none()) {
        command.env_remove(GPU_OVERRIDE);
    }
    command.stderr(Stdio::piped());
    // SAFETY: the closure makes one system call, which is safe after `fork`.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}

/// The command's status, and whether a process that uses HIP has outlasted it and the grace.
fn wait_for(
    command: &mut Command,
    session: &Mutex<Session>,
    messages: &Arc<Mutex<Vec<u8>>>,
) -> io::Result<(ExitStatus, bool)> {
    let mut child = command.spawn()?;
    let (stderr, kept) = (child.stderr.take(), messages.clone());
    let relay = thread::spawn(move || stderr.map(|stderr| relay(stderr, &kept)));
    let status = wait_or_stop(&mut child)?;
    let is_in_use = || locked(session).processes().any(is_running);
    let ended = Instant::now();
    let grace = || if interrupt::received().is_some() { LAST_CALL } else { GRACE };
    while (!relay.is_finished() || is_in_use()) && ended.elapsed() < grace() {
        thread::sleep(PAUSE);
    }
    Ok((status, is_in_use()))
}

fn wait_or_stop(child: &mut Child) -> io::Result<ExitStatus> {
    let mut told: Option<Instant> = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        match (interrupt::received(), told) {
            (Some(signal), None) => {
                // SAFETY: the child has not been waited for, so the number is still its own.
                unsafe { libc::kill(child.id() as i32, signal) };
                told = Some(Instant::now());
            }
            (_, Some(told)) if told.elapsed() > LAST_CALL => child.kill()?,
            _ => {}
        }
        thread::sleep(PAUSE);
    }
}

fn relay(mut stderr: ChildStderr, kept: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = stderr.read(&mut buffer) {
        // With stderr closed there is nobody to tell.
        let _ = io::stderr().write_all(&buffer[..count]);
        let mut kept = locked(kept);
        kept.extend(&buffer[..count]);
        let excess = kept.len().saturating_sub(MESSAGE_BYTES_KEPT);
        kept.drain(..excess);
    }
}

fn is_running(process: i32) -> bool {
    // A process that has ended has no program, whether or not its parent has asked after it.
    fs::read_link(format!("/proc/{process}/exe")).is_ok()
}
