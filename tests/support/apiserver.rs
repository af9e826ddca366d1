//! A real kube-apiserver and etcd on loopback, with RBAC, and real kubectl to talk to them.
//!
//! There are no controllers and no nodes: nothing is garbage-collected, and no Pod runs.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anteroom::admission::Route;
use anteroom::cluster::arming;
use anteroom::model::Kind;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::tools::tools;

/// The name that the webhook's certificate needs for [`Reach::Service`].
pub const SERVICE_HOST: &str = "anteroom.default.svc";
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Default)]
pub struct Options {
    /// Record each request's metadata, for [`ApiServer::audit_events`].
    pub audit_log: bool,
    /// More flags for kube-apiserver.
    pub flags: Vec<String>,
}

/// How the API server gets to a webhook that listens on 127.0.0.1.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// By `url`, in HTTP/2. The certificate must name 127.0.0.1.
    Url,
    /// Through a Service, and therefore in HTTP/1.1. The certificate must name [`SERVICE_HOST`].
    Service,
}

/// Stops its processes when dropped.
pub struct ApiServer {
    apiserver: Daemon,
    etcd: Daemon,
    folder: TempDir,
    port: u16,
}

impl ApiServer {
    pub fn start() -> Self {
        Self::start_with(&Options::default())
    }

    pub fn start_with(options: &Options) -> Self {
        loop {
            let mut server = Self::spawn(options);
            match server.wait_until_ready() {
                Ok(()) => return server,
                // Another test took the port between our choosing and its binding.
                Err(log) if log.contains("address already in use") => {}
                Err(log) => panic!("the API server did not start:\n{log}"),
            }
        }
    }

    fn spawn(options: &Options) -> Self {
        let folder = tempfile::Builder::new().prefix("anteroom-apiserver-").tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let token = format!("{:032x}", fastrand::u128(..));
        write("tokens.csv", &format!("{token},admin,admin,system:masters\n"));
        let key = rcgen::KeyPair::generate().unwrap();
        write("accounts.key", &key.serialize_pem());
        write("accounts.pub", &key.public_key_pem());
        write("kubeconfig", &kubeconfig(folder.path(), port, &token));
        write(
            "audit.yaml",
            "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [RequestReceived]\nrules: [level: Metadata]",
        );

        // These are Unix sockets in the folder, so etcd needs no ports.
        let etcd = Daemon::spawn(
            Command::new(&tools().etcd)
                .args(["--data-dir=etcd", "--unsafe-no-fsync", "--log-level=error"])
                .args(["--listen-client-urls=unix://client:0", "--advertise-client-urls=unix://client:0"])
                .args(["--listen-peer-urls=unix://peer:0", "--initial-advertise-peer-urls=unix://peer:0"])
                .arg("--initial-cluster=default=unix://peer:0"),
            folder.path().join("etcd.log"),
        );
        let audit: &[&str] =
            if options.audit_log { &["--audit-policy-file=audit.yaml", "--audit-log-path=audit.log"] } else { &[] };
        let apiserver = Daemon::spawn(
            Command::new(&tools().apiserver)
                .args(["--etcd-servers=unix://client:0", "--cert-dir=.", &format!("--secure-port={port}")])
                .args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"])
                .args(["--authorization-mode=RBAC", "--token-auth-file=tokens.csv"])
                .args(["--service-account-key-file=accounts.pub", "--service-account-signing-key-file=accounts.key"])
                .args(["--service-account-issuer=https://kubernetes.default.svc"])
                .args(["--service-cluster-ip-range=10.0.0.0/24", "--allow-privileged"])
                // No controller creates the default ServiceAccount that this plugin wants for each Pod.
                .arg("--disable-admission-plugins=ServiceAccount")
                .args(audit)
                .args(&options.flags),
            folder.path().join("apiserver.log"),
        );
        Self { apiserver, etcd, folder, port }
    }

    fn wait_until_ready(&mut self) -> Result<(), String> {
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline && self.etcd.is_running() && self.apiserver.is_running() {
            let answers = |path| self.kubectl(&["get", "--request-timeout=10s", "--raw", path]).succeeded;
            if self.ca_file().exists() && answers("/readyz") && answers("/api/v1/namespaces/default") {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(300));
        }
        Err(format!("{}\n{}", self.etcd.log_tail(), self.apiserver.log_tail()))
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// What a client must trust.
    pub fn ca_file(&self) -> PathBuf {
        self.folder.path().join("apiserver.crt")
    }

    /// An administrator's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// A kubeconfig with only the rights of a ServiceAccount, which must exist.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let token = self.kubectl(&["create", "token", "-n", namespace, account]).success();
        let path = self.folder.path().join(format!("kubeconfig-{namespace}-{account}"));
        fs::write(&path, kubeconfig(self.folder.path(), self.port, token.trim())).unwrap();
        path
    }

    /// An administrator's client.
    pub async fn client(&self) -> kube::Client {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let file = Kubeconfig::read_from(self.kubeconfig()).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        kube::Client::try_from(config).unwrap()
    }

    pub fn kubectl(&self, args: &[&str]) -> Outcome {
        self.kubectl_with_input(args, "")
    }

    pub fn kubectl_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        // A file, unlike a pipe, cannot fill up while kubectl waits for us to read its output.
        let mut stdin = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap();
        stdin.write_all(input.as_ref()).unwrap();
        let output = Command::new(&tools().kubectl)
            .args(args)
            .env("KUBECONFIG", self.kubeconfig())
            .env("KUBECACHEDIR", self.folder.path().join("cache"))
            .stdin(stdin.reopen().unwrap())
            .output()
            .unwrap();
        Outcome {
            succeeded: output.status.success(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Applies YAML or JSON on the server side, and panics if that fails.
    pub fn apply(&self, manifest: &str) {
        self.kubectl_with_input(&["apply", "--server-side", "--force-conflicts", "-f", "-"], manifest).success();
    }

    /// Installs the workloads' CRDs: small ones, or the real ones if `ANTEROOM_TEST_CRDS` names the folder of Ray's and
    /// JobSet's, and `ANTEROOM_TEST_TRAINER_CRDS` that of Trainer's.
    pub fn install_crds(&self) {
        let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/support/crds");
        for (variable, group) in [
            ("ANTEROOM_TEST_CRDS", "ray.io"),
            ("ANTEROOM_TEST_CRDS", "jobset.x-k8s.io"),
            ("ANTEROOM_TEST_TRAINER_CRDS", "trainer.kubeflow.org"),
        ] {
            let folder = std::env::var_os(variable).map_or_else(own, PathBuf::from);
            let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
            for file in files.map(|entry| entry.unwrap()) {
                if file.file_name().to_string_lossy().starts_with(group) {
                    self.kubectl(&["create", "--validate=false", "-f", file.path().to_str().unwrap()]).success();
                }
            }
        }
        let plurals: Vec<_> = Kind::ALL.into_iter().chain(Kind::RUNTIMES).map(Kind::plural).collect();
        eventually("the CRDs are served", || self.kubectl(&["get", &plurals.join(",")]).succeeded);
    }

    /// Registers all of anteroom's webhooks, replacing an earlier registration, and waits until both phases are called.
    /// Both fail closed, so that a test cannot pass by their being skipped. The CRDs must be installed.
    pub fn register_webhooks(&self, port: u16, ca_pem: &[u8], reach: Reach) {
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "anteroom", "namespace": "default"},
            "spec": {"type": "ExternalName", "externalName": "127.0.0.1"}});
        self.apply(&service.to_string());
        // The API server's metrics are by webhook name, so a new name shows when this registration is in force.
        let tag = format!("r{:08x}", fastrand::u32(..));
        for (phase, configuration) in
            [("mutate", "MutatingWebhookConfiguration"), ("validate", "ValidatingWebhookConfiguration")]
        {
            let webhooks: Vec<Value> = Route::all()
                .filter(|route| route.phase.name() == phase)
                .map(|route| {
                    let path = route.path();
                    let kind = route.kind.name().to_lowercase();
                    let mut client = match reach {
                        Reach::Url => json!({"url": format!("https://127.0.0.1:{port}{path}")}),
                        Reach::Service => json!({"service": {"namespace": "default", "name": "anteroom", "port": port, "path": path}}),
                    };
                    client["caBundle"] = STANDARD.encode(ca_pem).into();
                    json!({"name": format!("{kind}.{phase}.{tag}.anteroom.dev"), "clientConfig": client,
                        "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Fail", "timeoutSeconds": 30,
                        "rules": [arming::rule(route.kind)]})
                })
                .collect();
            let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": configuration,
                "metadata": {"name": "anteroom"}, "webhooks": webhooks});
            self.apply(&configuration.to_string());
        }
        let probe = r#"{"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "probe"}, "spec": {}}"#;
        eventually("both webhooks are called", || {
            let outcome = self.kubectl_with_input(&["create", "--dry-run=server", "-f", "-"], probe);
            let unreachable = outcome.stderr.contains("failed calling webhook");
            assert!(!(unreachable && outcome.stderr.contains(&tag)), "{}", outcome.stderr);
            let metrics = self.kubectl(&["get", "--raw", "/metrics"]).success();
            ["mutate", "validate"].iter().all(|phase| metrics.contains(&format!("jobset.{phase}.{tag}")))
        });
    }

    /// Gives a ServiceAccount, which need not exist, the cluster-wide rights by which discovery knows an operator.
    pub fn grant_operator_rights(&self, namespace: &str, account: &str) {
        let name = format!("operator-{namespace}-{account}");
        let rbac = "rbac.authorization.k8s.io";
        let resources = ["rayclusters/status", "jobsets/status", "workloads/status", "trainjobs/status"];
        let role = json!({"apiVersion": format!("{rbac}/v1"), "kind": "ClusterRole", "metadata": {"name": name},
            "rules": [{"apiGroups": ["*"], "resources": resources, "verbs": ["update"]}]});
        let binding = json!({"apiVersion": format!("{rbac}/v1"), "kind": "ClusterRoleBinding", "metadata": {"name": name},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": namespace, "name": account}]});
        self.apply(&format!("{role}\n{binding}"));
    }

    /// The audit log so far. It needs [`Options::audit_log`].
    pub fn audit_events(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.folder.path().join("audit.log")).unwrap();
        // The last line may be half written.
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

fn kubeconfig(folder: &Path, port: u16, token: &str) -> String {
    let cluster =
        json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": folder.join("apiserver.crt")});
    json!({"apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "default"}}]})
    .to_string()
}

/// Polls until `holds`, and panics with `what` if that takes minutes.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// What one run of kubectl did.
#[derive(Debug)]
pub struct Outcome {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Its standard output. Panics if it failed.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.succeeded, "kubectl failed: {}", self.stderr);
        self.stdout
    }

    /// Its standard error. Panics if it succeeded.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!self.succeeded, "kubectl succeeded: {}", self.stdout);
        self.stderr
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }
}

struct Daemon {
    process: Child,
    /// Kills the process when our end of its pipe closes, which covers a test run that is itself killed.
    watchdog: Child,
    log: PathBuf,
}

impl Daemon {
    fn spawn(command: &mut Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        command.current_dir(log.parent().unwrap()).stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        // A proxy for the developer's own traffic must not get the calls to a Service's name.
        let process = command.env("NO_PROXY", "*").env("no_proxy", "*").spawn().unwrap();
        let watchdog = Command::new("sh")
            .args(["-c", "read -r line; kill -9 $0", &process.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { process, watchdog, log }
    }

    fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        log[log.ceil_char_boundary(log.len().saturating_sub(3000))..].to_owned()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        for child in [&mut self.watchdog, &mut self.process] {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
