//! What `why` says of a workload. These types are also its JSON output.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::objects::{Condition, Event, Metadata};
use super::{LogId, Secrets};
use crate::model::view::path::Step;
use crate::model::wording::all_of;
use crate::model::{FieldPath, Quantity};
use crate::rules::{Finding, RelatedField, Rule};

/// A line of evidence longer than this is shortened in the middle, since errors tend to end with their root cause.
const MAX_EVIDENCE_LINE: usize = 240;
const MAX_MESSAGE: usize = 400;

/// How a workload is doing, ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It runs, has succeeded, or is not due.
    #[default]
    Healthy,
    /// It is making progress.
    Starting,
    /// It waits for something that may come by itself.
    Waiting,
    /// It will not get on until someone acts.
    Stuck,
    /// It has ended badly.
    Failed,
}

impl State {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Starting => "starting",
            Self::Waiting => "waiting",
            Self::Stuck => "stuck",
            Self::Failed => "failed",
        }
    }

    pub fn needs_attention(self) -> bool {
        self >= Self::Stuck
    }
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub state: State,
    pub since: Timestamp,
    /// What the workload is doing, if there is no cause to give.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The accelerators of its Pods that do no work.
    pub holds: Accelerators,
    /// Root causes only, the likeliest first.
    pub causes: Vec<Cause>,
    /// Evidence that was needed but could not be read, because access is forbidden or the object is gone.
    pub unread: Vec<String>,
    /// It is healthy and its Pods run, as opposed to having succeeded or not being due.
    #[serde(skip)]
    pub is_running: bool,
    /// Logs that the snapshot lacks, and that could improve the answer.
    #[serde(skip)]
    pub wanted_logs: Vec<LogId>,
}

/// Amounts by resource name.
#[derive(Debug, Default)]
pub struct Accelerators(BTreeMap<String, Quantity>);

impl Accelerators {
    pub(super) fn add(&mut self, resource: &str, amount: Quantity) {
        let total = self.0.entry(resource.to_owned()).or_default();
        *total = *total + amount;
    }

    pub fn total(&self) -> Quantity {
        self.0.values().copied().sum()
    }
}

impl Display for Accelerators {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        all_of(self.0.iter().map(|(resource, amount)| format!("{amount} {resource}"))).fmt(formatter)
    }
}

impl Serialize for Accelerators {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(resource, amount)| (resource, amount.to_string())))
    }
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub rule: &'static str,
    /// The field to change. `None` if nothing in the manifest is to blame.
    pub field: Option<String>,
    pub message: String,
    pub hint: String,
    pub evidence: Vec<Evidence>,
    #[serde(skip)]
    related: Option<RelatedField>,
    /// The state that this cause alone would put the workload in.
    #[serde(skip)]
    pub(super) state: State,
    #[serde(skip)]
    pub(super) since: Option<Timestamp>,
}

/// The field that the user can change.
#[derive(Clone)]
pub(super) struct Blamed {
    pub field: FieldPath,
    /// Where the value is, if that is another object, such as a TrainJob's runtime.
    pub related: Option<RelatedField>,
}

#[derive(Debug, Serialize)]
pub struct Evidence {
    /// As `Kind/name`.
    pub object: String,
    /// The quoted text. It has several lines if it is an excerpt of a log.
    pub text: String,
}

impl Cause {
    /// A cause that leaves the workload stuck.
    pub(super) fn new(rule: &'static Rule, message: impl Display, hint: impl Display) -> Self {
        Self {
            rule: rule.id,
            field: None,
            related: None,
            message: message.to_string(),
            hint: hint.to_string(),
            evidence: Vec::new(),
            state: State::Stuck,
            since: None,
        }
    }

    pub(super) fn is(&self, rule: &Rule) -> bool {
        self.rule == rule.id
    }

    /// The cause may go away by itself.
    pub(super) fn waiting(self) -> Self {
        self.waiting_if(true)
    }

    pub(super) fn waiting_if(mut self, may_pass: bool) -> Self {
        if may_pass {
            self.state = State::Waiting;
        }
        self
    }

    pub(super) fn at(self, blamed: Option<Blamed>) -> Self {
        let Some(Blamed { field, related }) = blamed else { return Self { field: None, related: None, ..self } };
        Self { field: Some(spelled(field)), related, ..self }
    }

    pub(super) fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    pub(super) fn quoting(mut self, object: impl Display, text: impl Display) -> Self {
        let text = text.to_string();
        if !text.trim().is_empty() {
            self.evidence.push(Evidence { object: object.to_string(), text: text.trim_end().to_owned() });
        }
        self
    }

    /// Quotes the Event, and dates the cause by it.
    pub(super) fn shown_by_event(self, event: &Event) -> Self {
        self.quoting(&event.involved_object, &event.message).since(event.first_time())
    }

    /// Quotes the condition of `object`, and dates the cause by it.
    pub(super) fn shown_by(self, object: &Metadata, condition: &Condition) -> Self {
        self.quoting(object, &condition.message).since(condition.last_transition_time)
    }

    /// Takes the details, the field and the hint from what an admission rule found, if it found anything.
    pub(super) fn explained_by(mut self, finding: Option<&Finding>) -> Self {
        let Some(finding) = finding else { return self };
        // A finding's message ends with a prediction (", so ..."). Drop that part, since it has already come true.
        let fault = finding.message.rsplit_once(", so ").map_or(finding.message.as_str(), |(fault, _)| fault);
        self.message = format!("{}: {fault}", self.message);
        self.hint.clone_from(&finding.hint);
        // A finding about the whole spec names no field to change.
        if finding.field.0.len() <= 1 {
            return self;
        }
        self.at(Some(Blamed { field: finding.field.clone(), related: finding.related.clone() }))
    }

    pub(super) fn saying(self, message: impl Display) -> Self {
        Self { message: message.to_string(), ..self }
    }

    /// Masks secrets, and only then shortens, since half a secret is no longer recognised.
    pub(super) fn make_presentable(&mut self, secrets: &Secrets) {
        if let Some(RelatedField { kind, name, field }) = self.related.take() {
            self.hint = format!("{} (in {kind}/{name}, at {})", self.hint, spelled(field));
        }
        self.message = shortened(&secrets.mask(&self.message), MAX_MESSAGE);
        self.hint = secrets.mask(&self.hint);
        for evidence in &mut self.evidence {
            let masked = secrets.mask(&evidence.text);
            let lines: Vec<_> = masked.lines().map(|line| shortened(line, MAX_EVIDENCE_LINE)).collect();
            evidence.text = lines.join("\n");
        }
    }
}

/// Formats `path` with standard resources as fields (`limits.memory`) and others as keys (`limits[nvidia.com/gpu]`).
fn spelled(mut path: FieldPath) -> String {
    if let [.., Step::Field(parent), last] = path.0.as_mut_slice()
        && matches!(parent.as_str(), "requests" | "limits")
        && let Step::Key(resource) = last
        && !resource.contains(['.', '/'])
    {
        *last = Step::Field(std::mem::take(resource));
    }
    path.to_string()
}

fn shortened(line: &str, limit: usize) -> String {
    if line.len() <= limit {
        return line.to_owned();
    }
    let start = &line[..line.floor_char_boundary(limit / 2)];
    let end = &line[line.ceil_char_boundary(line.len() - limit / 2)..];
    let start = start.rsplit_once(' ').map_or(start, |(whole_words, _)| whole_words);
    let end = end.split_once(' ').map_or(end, |(_, whole_words)| whole_words);
    format!("{start} ... {end}")
}
