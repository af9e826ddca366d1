//! What a rule is, and how one is declared.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::example::Example;
use crate::facts::Gate;
use crate::model::release::Behaviour;

/// What the id of every policy starts with.
pub const SITE_PREFIX: &str = "site/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warn,
    Deny,
}

impl Severity {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// The severity of a finding that is certain, unless the configuration says otherwise.
    pub severity: Severity,
    documentation: &'static str,
    /// The rule's bad and good example. Only rules about anteroom itself, or about a file's text, have none.
    pub example: Option<Example>,
    pub since: Option<Since>,
    /// The feature gate that the verdict depends on.
    pub gate: Option<Gate>,
}

/// The behaviour of an operator that a rule depends on.
#[derive(Clone, Copy, Debug)]
pub struct Since {
    pub behaviour: Behaviour,
    /// Whether the rule still warns for older releases, which accept the input although it is a mistake there too.
    pub warn_before: bool,
}

impl Rule {
    pub const fn new(id: &'static str, severity: Severity, documentation: &'static str) -> Self {
        Self { id, severity, documentation, example: None, since: None, gate: None }
    }

    /// A rule that is defined at run time, such as a site's own.
    ///
    /// Findings and metrics outlive the configuration that defined it, so each distinct definition is kept for good.
    pub fn define(id: &str, severity: Severity, documentation: &str) -> &'static Self {
        type Definition = (String, Severity, String);
        static DEFINED: LazyLock<Mutex<HashMap<Definition, &'static Rule>>> = LazyLock::new(Mutex::default);
        let keep = || &*Box::leak(Box::new(Self::new(id.to_owned().leak(), severity, documentation.to_owned().leak())));
        let mut defined = DEFINED.lock().unwrap_or_else(PoisonError::into_inner);
        defined.entry((id.to_owned(), severity, documentation.to_owned())).or_insert_with(keep)
    }

    pub const fn example(self, example: Example) -> Self {
        Self { example: Some(example), ..self }
    }

    /// The rule is off for older releases.
    pub const fn since(self, behaviour: Behaviour) -> Self {
        Self { since: Some(Since { behaviour, warn_before: false }), ..self }
    }

    /// The rule only warns for older releases.
    pub const fn denies_since(self, behaviour: Behaviour) -> Self {
        Self { since: Some(Since { behaviour, warn_before: true }), ..self }
    }

    /// The rule only warns while discovery is on and has not learned this gate.
    pub const fn gate(self, gate: Gate) -> Self {
        Self { gate: Some(gate), ..self }
    }

    /// The part of the id before the slash.
    pub fn family(&self) -> &'static str {
        self.id.split_once('/').map_or(self.id, |(family, _)| family)
    }

    /// Whether it is one of the site's policies.
    pub fn is_of_site(&self) -> bool {
        self.id.starts_with(SITE_PREFIX)
    }

    /// Whether it rests on what the operator does or what its CRD lists, as opposed to Kubernetes or the cluster.
    pub fn depends_on_operator(&self) -> bool {
        matches!(self.family(), "ray" | "rayjob" | "rayservice" | "raycronjob" | "jobset" | "trainjob")
            || matches!(self.id, "schema/unknown-field" | "schema/unknown-value")
    }

    /// The first paragraph of the documentation.
    pub fn summary(&self) -> String {
        self.paragraphs().next().unwrap_or_default()
    }

    /// The documentation, each paragraph as one line of Markdown.
    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        self.documentation.split("\n\n").map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// Declares a rule and registers it.
///
/// ```text
/// rule! {
///     /// What is wrong, in one sentence.
///     ///
///     /// What happens then, and anything else that a user should know.
///     Deny "ray/min-above-max",
///     checks: [Worker => min_above_max],
///     example: Example::at(example::WORKER).bad("minReplicas: 9").good("minReplicas: 1"),
///     denies_since: Behaviour::ValidatesReplicaBounds,
/// }
/// ```
///
/// Each check is a `fn(&Subject, &mut Report)`. The keys after `checks` are the builder methods of [`Rule`]. A rule
/// that is raised from outside a check takes a name instead: `pub static NAME = Warn "family/id"`.
macro_rules! rule {
    (
        $(#[doc = $doc:literal])+
        $visibility:vis static $name:ident = $severity:ident $id:literal,
        $($option:ident: $value:expr),* $(,)?
    ) => {
        $(#[doc = $doc])+
        $visibility static $name: $crate::rules::Rule =
            $crate::rules::Rule::new($id, $crate::rules::Severity::$severity, concat!($($doc, "\n"),+))
                $(.$option($value))*;
        inventory::submit!($crate::rules::registry::Registration(&$name));
    };
    (
        $(#[doc = $doc:literal])+
        $severity:ident $id:literal,
        checks: [$($subject:ident => $check:expr),+ $(,)?],
        $($options:tt)*
    ) => {
        const _: () = {
            $crate::rules::rule! { $(#[doc = $doc])+ static RULE = $severity $id, $($options)* }
            $(inventory::submit! {
                $crate::rules::registry::Check::<fn(&$subject<'_>, &mut $crate::rules::Report<'_>)> {
                    rule: &RULE,
                    run: $check,
                }
            })+
        };
    };
}

pub(crate) use rule;
