//! A private one-node Slurm on loopback, stopped when it is dropped.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::succeed;

pub(crate) struct Cluster {
    daemons: Vec<Child>,
    folder: tempfile::TempDir,
}

pub(crate) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(180), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

impl Cluster {
    pub(crate) fn start() -> Self {
        Self::with_memory("CR_CPU_Memory", "RealMemory=4096")
    }

    /// Slurm's default: a node has 1 MB unless it is told otherwise.
    pub(crate) fn without_memory() -> Self {
        Self::with_memory("CR_CPU", "")
    }

    fn with_memory(resources: &str, memory: &str) -> Self {
        let mut cluster = Self { daemons: Vec::new(), folder: tempfile::tempdir().unwrap() };
        let top = cluster.folder.path().display().to_string();
        let line = |command: &mut Command| succeed(command).trim().to_owned();
        let (host, user) =
            (line(Command::new("hostname").arg("-s")), line(Command::new("id").arg("-un")));
        let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = ports.map(|port| port.local_addr().unwrap().port());
        let settings = format!(
            "ClusterName=local\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\n\
             SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={top}/munge\n\
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n\
             StateSaveLocation={top}/state\nSlurmdSpoolDir={top}/spool\n\
             SlurmctldPidFile={top}/controller.pid\nSlurmdPidFile={top}/node.pid\n\
             SlurmctldLogFile={top}/controller.log\nSlurmdLogFile={top}/node.log\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMailProg=/bin/true\nKillWait=2\n\
             SelectType=select/cons_tres\nSelectTypeParameters={resources}\nSlurmdParameters=config_overrides\n\
             SchedulerParameters=batch_sched_delay=0,sched_interval=1\n\
             NodeName={host} NodeAddr=127.0.0.1 CPUs=2 {memory}\n\
             PartitionName=all Nodes={host} Default=YES State=UP\n"
        );
        fs::write(cluster.settings(), settings).unwrap();
        fs::write(format!("{top}/key"), Vec::from_iter((0..64).map(|_| fastrand::u8(..)))).unwrap();

        let files = [
            ("socket", "munge"),
            ("key-file", "key"),
            ("pid-file", "munge.pid"),
            ("seed-file", "seed"),
        ];
        let files = files.map(|(option, name)| format!("--{option}={top}/{name}"));
        cluster.spawn(Command::new("/usr/sbin/munged").args(["-F", "-f"]).args(files));
        wait_until("munged listens", || cluster.folder.path().join("munge").exists());
        cluster.spawn(Command::new("/usr/sbin/slurmctld").arg("-D"));
        cluster.spawn(Command::new("/usr/sbin/slurmd").arg("-D"));
        wait_until("the node is idle", || cluster.ask("sinfo -h -o %T") == "idle");
        cluster
    }

    /// The value for `SLURM_CONF`.
    pub(crate) fn settings(&self) -> PathBuf {
        self.folder.path().join("slurm.conf")
    }

    /// Runs one of Slurm's commands, and gives what it printed.
    pub(crate) fn ask(&self, line: &str) -> String {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        let done = command.args(words).env("SLURM_CONF", self.settings()).output().unwrap();
        String::from_utf8_lossy(&done.stdout).trim().to_owned()
    }

    fn spawn(&mut self, daemon: &mut Command) {
        daemon.env("SLURM_CONF", self.settings()).stdout(Stdio::null()).stderr(Stdio::null());
        self.daemons.push(daemon.spawn().unwrap());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // A failed test may have left jobs, whose processes would outlive the daemons.
        if self.daemons.len() == 3 && !self.ask("squeue -h").is_empty() {
            self.ask("scancel --me");
            std::thread::sleep(Duration::from_secs(4));
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}
