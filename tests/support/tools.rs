//! Finds etcd, kube-apiserver and kubectl, or installs them into the user's cache.

use std::env::{self, consts};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

const KUBERNETES: &str = "1.34.3";
/// The envtest archives have a build for few patch releases.
const ENVTEST: &str = "1.34.1";

pub struct Tools {
    pub etcd: PathBuf,
    pub apiserver: PathBuf,
    pub kubectl: PathBuf,
}

/// Looks in `KUBEBUILDER_ASSETS`, then on `PATH`, then in the cache. Panics if they cannot be had.
pub fn tools() -> &'static Tools {
    static TOOLS: OnceLock<Result<Tools, String>> = OnceLock::new();
    TOOLS.get_or_init(find_or_install).as_ref().unwrap_or_else(|problem| panic!("{problem}"))
}

fn find_or_install() -> Result<Tools, String> {
    if let Some(assets) = env::var_os("KUBEBUILDER_ASSETS").filter(|assets| !assets.is_empty()) {
        return find_in(&[PathBuf::from(&assets)])
            .ok_or_else(|| format!("KUBEBUILDER_ASSETS is {assets:?}, which lacks etcd, kube-apiserver or kubectl"));
    }
    find_in(&path_folders()).map_or_else(cached, Ok)
}

fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn find(folders: &[PathBuf], program: &str) -> Option<PathBuf> {
    let found = folders.iter().map(|folder| folder.join(program)).find(|path| path.is_file())?;
    std::path::absolute(found).ok()
}

fn find_in(folders: &[PathBuf]) -> Option<Tools> {
    Some(Tools {
        etcd: find(folders, "etcd")?,
        apiserver: find(folders, "kube-apiserver")?,
        kubectl: find(folders, "kubectl")?,
    })
}

fn cached() -> Result<Tools, String> {
    let home = || env::home_dir().unwrap_or_else(env::temp_dir).join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("anteroom");
    fs::create_dir_all(&cache).map_err(|error| format!("cannot create {}: {error}", cache.display()))?;
    // Several test binaries may get here at once.
    let lock = File::create(cache.join("install.lock")).unwrap();
    lock.lock().unwrap();

    let prefix = cache.join(format!("kubernetes-{KUBERNETES}"));
    let finished = prefix.join(".installed");
    if !finished.exists() {
        eprintln!("installing etcd, kube-apiserver and kubectl into {}", prefix.display());
        install(&prefix)?;
        File::create(finished).unwrap();
    }
    find_in(&[prefix.join("bin")]).ok_or_else(|| format!("{} is damaged; delete it", prefix.display()))
}

fn install(prefix: &Path) -> Result<(), String> {
    let managers = ["micromamba", "mamba", "conda"].into_iter().filter_map(|name| find(&path_folders(), name));
    let mut problems = Vec::new();
    for manager in managers.map(Some).chain([None]) {
        let _ = fs::remove_dir_all(prefix);
        match manager.map_or_else(|| from_envtest_archive(prefix), |manager| from_conda_forge(&manager, prefix)) {
            Ok(()) => return Ok(()),
            Err(problem) => problems.push(problem),
        }
    }
    Err(format!(
        "cannot install etcd, kube-apiserver and kubectl; put them in a folder and name it in KUBEBUILDER_ASSETS\n{}",
        problems.join("\n")
    ))
}

fn from_conda_forge(manager: &Path, prefix: &Path) -> Result<(), String> {
    run(Command::new(manager)
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args([&format!("kubernetes-server={KUBERNETES}"), &format!("kubernetes-client={KUBERNETES}"), "etcd"]))
}

fn from_envtest_archive(prefix: &Path) -> Result<(), String> {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let processor = if consts::ARCH == "aarch64" { "arm64" } else { "amd64" };
    let url = format!(
        "https://github.com/kubernetes-sigs/controller-tools/releases/download/\
         envtest-v{ENVTEST}/envtest-v{ENVTEST}-{system}-{processor}.tar.gz"
    );
    let (bin, archive) = (prefix.join("bin"), prefix.join("envtest.tar.gz"));
    fs::create_dir_all(&bin).unwrap();
    run(Command::new("curl").args(["-fsSL", "--connect-timeout", "20", &url, "-o"]).arg(&archive))?;
    // The archive holds controller-tools/envtest/{etcd,kube-apiserver,kubectl}.
    run(Command::new("tar").args(["--strip-components=2", "-xzf"]).arg(&archive).arg("-C").arg(&bin))
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr).trim())),
        Err(error) => Err(format!("{command:?}: {error}")),
    }
}
