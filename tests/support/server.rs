//! The `anteroom serve` binary as a child process, on free loopback ports and with a certificate of its own.

use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Write as _};
use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::https::{self, Connection, PATIENCE, Response};
use anteroom::admission::Phase;
use anteroom::tls::issue::Authority;
use anteroom::tls::{Material, Validity};
use rustix::process::{Pid, Signal, kill_process};
use rustls::ClientConfig;
use serde_json::Value;
use tempfile::TempDir;

/// What the default certificate is valid for.
pub const NAMES: [&str; 3] = ["localhost", "127.0.0.1", "anteroom.default.svc"];

/// `ANTEROOM_TEST_BINARY` puts another build, or a wrapper around one, under test.
pub fn binary() -> PathBuf {
    std::env::var_os("ANTEROOM_TEST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_anteroom").into()).into()
}

pub fn a_day() -> Validity {
    Validity::from_now(Duration::from_hours(24))
}

#[track_caller]
pub fn poll<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = Duration::from_millis(1);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(pause);
        pause = (pause + pause / 16).min(Duration::from_millis(100));
    }
}

/// A figure from `/proc/PID/status`, such as `VmRSS` or its peak, `VmHWM`. `None` once the process has exited.
pub fn memory_mib(pid: u32, figure: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(figure)?.split_whitespace().nth(1))?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}

/// A directory that changes the way kubelet changes a Secret's volume.
pub struct SecretVolume(TempDir);

impl SecretVolume {
    pub fn empty() -> Self {
        let directory = TempDir::new().unwrap();
        for name in ["tls.crt", "tls.key", "ca.crt"] {
            symlink(Path::new("..data").join(name), directory.path().join(name)).unwrap();
        }
        Self(directory)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn publish(&self, material: &Material) {
        let version = TempDir::with_prefix_in("..version-", self.path()).unwrap().keep();
        fs::write(version.join("tls.crt"), &material.certificate).unwrap();
        fs::write(version.join("tls.key"), &material.key).unwrap();
        if let Some(ca) = &material.ca {
            fs::write(version.join("ca.crt"), ca).unwrap();
        }
        let [link, staged] = ["..data", "..data_tmp"].map(|name| self.path().join(name));
        let previous = fs::canonicalize(&link);
        symlink(version.file_name().unwrap(), &staged).unwrap();
        fs::rename(staged, link).unwrap();
        if let Ok(previous) = previous {
            fs::remove_dir_all(previous).unwrap();
        }
    }
}

/// Killed on drop. If the test is failing then, the end of its log is printed.
pub struct Server {
    pub webhook: SocketAddr,
    pub health: SocketAddr,
    pub metrics: SocketAddr,
    /// The CA that [`Self::connect`] trusts.
    pub authority: Authority,
    pub volume: SecretVolume,
    pub client: Arc<ClientConfig>,
    process: Process,
}

struct Process {
    child: Child,
    output: TempDir,
}

impl Server {
    /// Returns once the server is ready, with a certificate for [`NAMES`].
    pub fn start(flags: &[&str]) -> Self {
        let server = Self::spawn(flags, |authority| Some(authority.issue(&NAMES, a_day()).unwrap()));
        server.wait_until_ready();
        server
    }

    /// Returns once the ports are bound. The volume starts with what `material` gives.
    ///
    /// The defaults are passed as variables, so `flags` can override them.
    pub fn spawn(flags: &[&str], material: impl FnOnce(&Authority) -> Option<Material>) -> Self {
        Self::spawn_logging(flags, material, Stdio::from)
    }

    /// Like [`Self::start`], but standard error is a pipe, which is read until the server listens and never again.
    pub fn start_with_a_stuck_log(flags: &[&str]) -> Self {
        let (reader, writer) = io::pipe().unwrap();
        let first_lines_only = |mut log: File| {
            let mut lines = BufReader::new(reader).lines();
            std::thread::spawn(move || {
                let listening = lines.by_ref().map(Result::unwrap).find(|line| line.contains(r#""listening""#));
                writeln!(log, "{}", listening.unwrap()).unwrap();
                // Closing the pipe would make writes fail instead of block.
                std::mem::forget(lines);
            });
            writer.into()
        };
        let server = Self::spawn_logging(flags, |authority| authority.issue(&NAMES, a_day()).ok(), first_lines_only);
        server.wait_until_ready();
        server
    }

    fn spawn_logging(
        flags: &[&str],
        material: impl FnOnce(&Authority) -> Option<Material>,
        into_log: impl FnOnce(File) -> Stdio,
    ) -> Self {
        let authority = Authority::generate("test CA", a_day()).unwrap();
        let (volume, output) = (SecretVolume::empty(), TempDir::new().unwrap());
        let mut command = Command::new(binary());
        command.arg("serve").args(flags).env("ANTEROOM_LOG_FORMAT", "json").stdin(Stdio::null());
        for port in ["WEBHOOK", "HEALTH_PROBE", "METRICS"] {
            command.env(format!("ANTEROOM_{port}_BIND_ADDRESS"), "127.0.0.1:0");
        }
        if !flags.contains(&"--dev") {
            command.env("ANTEROOM_CERT_DIR", volume.path());
        }
        if let Some(material) = material(&authority) {
            volume.publish(&material);
        }
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(output.path().join(name)).unwrap());
        let mut process = Process { child: command.stdout(stdout).stderr(into_log(stderr)).spawn().unwrap(), output };

        let listening = poll("the server listens", || {
            assert_eq!(process.child.try_wait().unwrap(), None, "the server exited");
            process.events("listening").pop()
        });
        let [webhook, health, metrics] = ["webhook", "health", "metrics"]
            .map(|port| listening[port].as_str().unwrap_or("127.0.0.1:0").parse().unwrap());
        let client = Arc::new(https::client_config(authority.certificate().to_pem().as_bytes(), None));
        Self { webhook, health, metrics, authority, volume, client, process }
    }

    pub fn ca_pem(&self) -> Vec<u8> {
        self.authority.certificate().to_pem().into_bytes()
    }

    pub fn readyz(&self) -> Response {
        https::get(self.health, "/readyz?verbose").unwrap()
    }

    #[track_caller]
    pub fn wait_until_ready(&self) {
        poll("the server is ready", || (self.readyz().status == 200).then_some(()));
    }

    /// Waits until `/readyz?verbose` says `text`.
    #[track_caller]
    pub fn wait_for_readyz(&self, text: &str) -> Response {
        poll(&format!("/readyz says {text:?}"), || Some(self.readyz()).filter(|response| response.body.contains(text)))
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        Connection::open(self.webhook, &self.client).unwrap()
    }

    /// The `response` of the validating webhook to a CREATE.
    #[track_caller]
    pub fn validate(&self, object: &Value) -> Value {
        self.connect().review(Phase::Validate, object, None)
    }

    pub fn scrape(&self) -> String {
        https::get(self.metrics, "/metrics").unwrap().body
    }

    /// The value of a series, written as in the exposition: `anteroom_findings_total{rule="a/b",severity="deny"}`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.scrape().lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    pub fn stdout(&self) -> String {
        self.process.read("stdout")
    }

    pub fn log(&self) -> String {
        self.process.read("stderr")
    }

    /// The log lines with this message.
    pub fn events(&self, message: &str) -> Vec<Value> {
        self.process.events(message)
    }

    /// Waits for a log line with this message, since lines are written a moment after their event.
    #[track_caller]
    pub fn event(&self, message: &str) -> Value {
        poll(&format!("{message:?} is logged"), || self.events(message).into_iter().next())
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process.child)
    }

    pub fn memory_mib(&self, figure: &str) -> f64 {
        memory_mib(self.process.child.id(), figure).unwrap()
    }

    pub fn terminate(&self) {
        kill_process(self.pid(), Signal::TERM).unwrap();
    }

    pub fn is_running(&mut self) -> bool {
        self.process.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        poll("the server exits", || self.process.child.try_wait().unwrap())
    }
}

impl Process {
    fn read(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(stream)).unwrap()).into_owned()
    }

    fn events(&self, message: &str) -> Vec<Value> {
        let log = self.read("stderr");
        let candidates = log.lines().filter(|line| line.contains(message));
        let events = candidates.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.read("stderr");
            let lines: Vec<_> = log.lines().collect();
            eprintln!("the server's log ends:\n{}", lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}
