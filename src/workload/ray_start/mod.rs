//! The `ray start` of a Ray container: built as KubeRay builds it, split as bash splits it, and read as click reads it.

mod launch;
mod params;
mod words;

use std::borrow::Cow;
use std::cell::OnceCell;

pub use launch::{Launch, Line, is_brief};
pub(super) use params::approximate;
pub use params::is_gpu;
pub use words::Damage;

use super::environment::Environment;
use super::expansion::{UNKNOWN_TEXT, expand};
use super::ray::StartCommand;
use super::{PodGroup, Role, Workload};
use crate::facts::Target;
use crate::model::kinds::Container;
use crate::model::values::python;
use crate::model::{Field, Opaque};
use crate::shell::{Unknown, Word};
use crate::workload::ray_release::{Feature, RayRelease};

/// The most words that are read from a command line that no shell parses.
const MAX_WORDS: usize = 4_000;

pub struct RayStart<'a> {
    pub release: RayRelease,
    pub launch: Launch<'a>,
    /// The flags, in the order of the command line. If a flag is repeated, the last one counts.
    pub settings: Vec<Setting<'a>>,
    /// Words that are neither a flag nor a flag's value.
    pub strays: Vec<Source<'a>>,
    /// How a parameter breaks KubeRay's line when bash reads it, and which parameter does so.
    pub damage: Option<(Source<'a>, Damage)>,
    /// Whether the whole command line could be read, so that `settings` has every flag.
    pub is_complete: bool,
}

/// Where a word of the line comes from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub field: Opaque<'a>,
    /// Whether the user wrote the word. If not, KubeRay added it or derived it from `field`.
    pub is_written: bool,
}

pub struct Setting<'a> {
    /// The flag's name, without the leading `--`.
    pub flag: String,
    pub value: Given,
    pub source: Source<'a>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Given {
    Nothing,
    Text(String),
    Unknown(Unknown),
}

impl<'a> Source<'a> {
    fn written(field: impl Field<'a>) -> Self {
        Self { field: Opaque::view(field.node()), is_written: true }
    }
}

impl Setting<'_> {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Given::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn int(&self) -> Option<i64> {
        python::int(self.text()?)
    }
}

impl<'a> RayStart<'a> {
    /// `None` unless `pod` is the head or a worker group, and runs a `ray start` that can be seen.
    pub fn of(workload: &Workload<'a>, pod: &PodGroup<'a>, target: &Target) -> Option<Self> {
        let cluster = workload.ray_cluster.as_ref()?;
        let group = pod.ray?;
        let reader = Reader::of(workload, pod)?;
        let launch = Launch::of(&reader)?;
        let release = cluster.release(&group);
        let release = if reader.runs_ray_of_image(&launch) { release } else { release.doubted() };
        let is_own = launch.line == Line::Own;
        let is_complete = is_own || reader.kind != StartCommand::Custom;
        let mut start = Self { release, launch, settings: Vec::new(), strays: Vec::new(), damage: None, is_complete };

        let pieces = if is_own || !is_complete { Vec::new() } else { params::pieces(cluster, &group, target) };
        let mut words = start.split(pieces, &reader);
        let own = Source::written(start.launch.field);
        words.extend(start.launch.own.words.iter().map(|word| (word.clone(), own)));
        start.parse(words);
        Some(start)
    }

    /// The last setting of `flag`, which is the one that takes effect.
    pub fn get(&self, flag: &str) -> Option<&Setting<'a>> {
        self.settings.iter().rfind(|setting| setting.flag == flag)
    }

    /// Whether `flag` is certain to be absent.
    pub fn lacks(&self, flag: &str) -> bool {
        self.is_complete && self.get(flag).is_none()
    }

    /// Sorts `words` into settings and strays. A flag that needs a value and has no `=` takes the next word, whatever
    /// that is.
    fn parse(&mut self, words: Vec<(Word<'static>, Source<'a>)>) {
        let given = |word: Word<'_>| word.unknown.map_or_else(|| Given::Text(word.text.into_owned()), Given::Unknown);
        let mut words = words.into_iter();
        while let Some((word, source)) = words.next() {
            let (flag, value) = match word.text.strip_prefix("--").map(|rest| (rest, rest.split_once('='))) {
                Some((_, Some((flag, value)))) => (flag, given(Word { text: value.into(), ..word })),
                _ if word.unknown.is_some() => {
                    self.is_complete = false;
                    continue;
                }
                Some((flag, None)) => {
                    let kind = Feature::flag(flag).and_then(|feature| feature.kind_in(self.release));
                    let value = kind.filter(|kind| *kind != "switch").and_then(|_| words.next());
                    (flag, value.map_or(Given::Nothing, |(word, _)| given(word)))
                }
                None if word.text.starts_with("-v") => continue,
                None => {
                    // A word after an unknown flag is not a stray, since it may be that flag's value.
                    let follows_unknown = self.settings.last().is_some_and(|last| Feature::flag(&last.flag).is_none());
                    self.strays.extend((self.is_complete && !follows_unknown).then_some(source));
                    continue;
                }
            };
            if !(flag.is_empty() && value == Given::Nothing) {
                self.settings.push(Setting { flag: flag.to_owned(), value, source });
            }
        }
        self.strays.dedup_by_key(|source| source.field.node().extent());
    }
}

/// The Ray release that the head runs. It is at most `Likely` if the head's own command may install another release.
pub fn head_release(workload: &Workload<'_>) -> RayRelease {
    let Some(cluster) = &workload.ray_cluster else { return RayRelease::Unknown };
    let head = workload.groups.iter().find(|pod| pod.role == Role::Head);
    let reader = head.and_then(|head| Reader::of(workload, head));
    let is_of_image =
        reader.is_some_and(|reader| Launch::of(&reader).is_some_and(|launch| reader.runs_ray_of_image(&launch)));
    let release = cluster.release(&cluster.head);
    if is_of_image { release } else { release.doubted() }
}

/// What the kubelet and bash know while they expand a container's command.
struct Reader<'a, 'w> {
    workload: &'w Workload<'a>,
    pod: &'w PodGroup<'a>,
    ray: Container<'a>,
    kind: StartCommand,
    environment: OnceCell<Environment<'a>>,
}

impl<'a, 'w> Reader<'a, 'w> {
    fn of(workload: &'w Workload<'a>, pod: &'w PodGroup<'a>) -> Option<Self> {
        let group = pod.ray?;
        let ray = group.ray?;
        let kind = workload.ray_cluster.as_ref()?.start_command(&group);
        Some(Self { workload, pod, ray, kind, environment: OnceCell::new() })
    }

    fn runs_ray_of_image(&self, launch: &Launch<'_>) -> bool {
        // Without a command, the image's entrypoint is given the user's words, and may do anything first.
        let is_wrapped = self.kind != StartCommand::Generated && self.ray.command().is_empty();
        !is_wrapped && !launch.may_replace_ray()
    }

    fn environment(&self) -> &Environment<'a> {
        self.environment.get_or_init(|| Environment::of(self.workload, self.pod, self.ray))
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.environment().get(name).map(|variable| variable.value.with_gaps())
    }

    /// Expands `text` as the kubelet does. Unless `line` is empty, it is the value of `KUBERAY_GEN_RAY_START_CMD`.
    fn expand<'t>(&self, text: &'t str, line: &str) -> Cow<'t, str> {
        if !text.contains('$') {
            return text.into();
        }
        let environment = self.environment();
        let expanded = expand(text, |name| match environment.get(name) {
            _ if launch::is_variable(name) && !line.is_empty() => Some(line),
            Some(variable) => Some(variable.value.with_gaps()),
            None => environment.may_have(name).then_some(UNKNOWN_TEXT),
        });
        expanded.with_gaps().to_owned().into()
    }
}
