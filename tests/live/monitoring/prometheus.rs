//! A real Prometheus on loopback, asked through promtool.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::TcpListener;
use std::ops::RangeInclusive;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(90);
/// Labels that say where a sample came from, and not what it is about.
const TARGET_LABELS: [&str; 4] = ["__name__", "instance", "job", "namespace"];

/// For each series the values of its labels, in the order of their names, and the values that it may have.
pub type Expected = Vec<(&'static str, RangeInclusive<f64>)>;

/// Killed on drop.
pub struct Prometheus {
    process: Child,
    url: String,
    folder: TempDir,
}

impl Prometheus {
    /// Returns once every job has been scraped.
    pub fn start(jobs: &[Value], rule_groups: &[Value]) -> Self {
        let folder = TempDir::new().unwrap();
        let every_second = json!({"scrape_interval": "1s", "evaluation_interval": "1s"});
        let config = json!({"global": every_second, "scrape_configs": jobs, "rule_files": ["rules.json"]});
        let config_file = folder.path().join("config.json");
        fs::write(&config_file, config.to_string()).unwrap();
        fs::write(folder.path().join("rules.json"), json!({"groups": rule_groups}).to_string()).unwrap();
        promtool(&["check", "config", "--lint-fatal", config_file.to_str().unwrap()]).unwrap();

        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let process = Command::new("prometheus")
            .args(["--config.file=config.json", "--storage.tsdb.path=data", &format!("--web.listen-address={address}")])
            .current_dir(&folder)
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn()
            .expect("prometheus is on PATH");
        let prometheus = Self { process, url: format!("http://{address}"), folder };
        prometheus.expect("sum(up)", &vec![("", exactly(jobs.len() as f64))]);
        prometheus
    }

    /// Waits until `query` gives these series and no other.
    #[track_caller]
    pub fn expect(&self, query: &str, expected: &Expected) {
        self.expect_with(&[], query, expected);
    }

    /// The same, with more flags for `promtool query instant`.
    #[track_caller]
    pub fn expect_with(&self, flags: &[&str], query: &str, expected: &Expected) {
        let deadline = Instant::now() + PATIENCE;
        let fits = |found: &BTreeMap<String, f64>| {
            let is_found =
                |(key, range): &(&str, RangeInclusive<f64>)| found.get(*key).is_some_and(|it| range.contains(it));
            found.len() == expected.len() && expected.iter().all(is_found)
        };
        loop {
            let found = self.query(flags, query);
            if found.as_ref().is_ok_and(fits) {
                return;
            }
            let log = || fs::read_to_string(self.folder.path().join("log")).unwrap();
            assert!(Instant::now() < deadline, "{}\n{query}\ngives {found:?}\nand not {expected:?}", log());
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    fn query(&self, flags: &[&str], query: &str) -> Result<BTreeMap<String, f64>, String> {
        let answer = promtool(&[&["query", "instant", "--format=json"], flags, &[&self.url, query]].concat())?;
        let read = |sample: &Value| {
            let labels: BTreeMap<String, String> = serde_json::from_value(sample["metric"].clone()).unwrap();
            let own = labels.into_iter().filter(|(name, _)| !TARGET_LABELS.contains(&name.as_str()));
            let key = own.map(|(_, value)| value).collect::<Vec<_>>().join(" ");
            (key, sample["value"][1].as_str().unwrap().parse().unwrap())
        };
        Ok(serde_json::from_str::<Vec<Value>>(&answer).unwrap().iter().map(read).collect())
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn exactly(value: f64) -> RangeInclusive<f64> {
    value..=value
}

/// `increase` extrapolates, by less and less as samples come in.
pub fn about(count: f64) -> RangeInclusive<f64> {
    count..=count * 1.15
}

/// What `rate` over five minutes makes of `count` events.
pub fn rate_of(count: f64) -> RangeInclusive<f64> {
    about(count / 300.0)
}

fn promtool(args: &[&str]) -> Result<String, String> {
    let output = Command::new("promtool").args(args).output().expect("promtool is on PATH");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(stdout) } else { Err(stdout + &stderr) }
}
