//! Where checks put their findings.

use std::fmt::Display;
use std::ops::{Range, RangeBounds};

use super::fix::{Fixable, respell_value};
use super::registry::Subject;
use super::{Edit, Finding, Fix, Hint, Rule, Severity, placeholder};
use crate::facts::{Facts, Target};
use crate::model::document::Value;
use crate::model::view::path::Identity;
use crate::model::wording::{one_line, quoted};
use crate::model::{Field, FieldPath, Format, Kind, Node, Text, Version};
use crate::yaml::Span;

/// Of each severity, so that warnings never crowd out a denial. It bounds the memory that one review can take.
pub const MAX_FINDINGS: usize = 5_000;
/// Ends the message of a denial that is only a warning, since the write does not bring the problem in.
pub const AS_STORED: &str = " (as in the stored object)";
const MAX_MESSAGE: usize = 600;

/// The severity that the configuration gives to a rule's finding, or `None` if the rule is off.
pub type Grade<'a> = dyn Fn(&Rule, Severity) -> Option<Severity> + 'a;

/// Collects findings, and tells checks what they are judging against.
///
/// A message says what is wrong and what would happen; a hint says what to write instead. Both start in lower case
/// and have no full stop, since they are shown as `field: message; hint [rule/id]`. Neither may hold the value of an
/// environment variable, a password or a token.
pub struct Report<'a> {
    kind: Kind,
    target: &'a Target,
    facts: &'a Facts,
    grade: &'a Grade<'a>,
    rule: Option<&'static Rule>,
    is_lenient: bool,
    exemptions: Exemptions,
    findings: Vec<Finding>,
    denials: usize,
}

/// Fields whose findings, and those of all that is under them, count for less.
#[derive(Default)]
pub struct Exemptions {
    only_warned: Vec<Range<u32>>,
    ignored: Vec<Range<u32>>,
}

impl Exemptions {
    pub fn only_warn<'d>(&mut self, field: impl Field<'d>) {
        self.only_warned.extend(field.if_set().map(|field| field.node().extent()));
    }

    /// For what the operator discards.
    pub fn ignore<'d>(&mut self, field: impl Field<'d>) {
        self.ignored.extend(field.if_set().map(|field| field.node().extent()));
    }
}

impl<'a> Report<'a> {
    pub fn new(kind: Kind, target: &'a Target, facts: &'a Facts) -> Self {
        Self {
            kind,
            target,
            facts,
            grade: &|_, severity| Some(severity),
            rule: None,
            is_lenient: false,
            exemptions: Exemptions::default(),
            findings: Vec::new(),
            denials: 0,
        }
    }

    pub fn graded_by(self, grade: &'a Grade<'a>) -> Self {
        Self { grade, ..self }
    }

    pub fn target(&self) -> &'a Target {
        self.target
    }

    pub fn facts(&self) -> &'a Facts {
        self.facts
    }

    /// Runs every check that is declared for `subject`.
    #[inline]
    pub fn examine(&mut self, subject: &impl Subject) {
        subject.run_checks(self);
    }

    /// Runs `check`, whose findings belong to `rule`.
    #[inline]
    pub fn under(&mut self, rule: &'static Rule, check: impl FnOnce(&mut Self)) {
        let outer = self.rule.replace(rule);
        check(self);
        self.rule = outer;
    }

    /// A finding at the rule's own severity.
    pub fn problem<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(Severity::Deny, field.node(), &message, hint.wording(), hint.attached_fix().cloned());
    }

    /// A finding that is likely but not certain, so a warning whatever the rule's severity.
    pub fn warning<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(Severity::Warn, field.node(), &message, hint.wording(), hint.attached_fix().cloned());
    }

    /// A [`problem`](Self::problem) if it is `certain`, or else a [`warning`](Self::warning).
    pub fn problem_if<'d>(&mut self, certain: bool, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(
            if certain { Severity::Deny } else { Severity::Warn },
            field.node(),
            &message,
            hint.wording(),
            hint.attached_fix().cloned(),
        );
    }

    /// What would be a problem if the stored object did not have it too. No configuration makes a denial of it.
    pub fn inherited<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Display) {
        let rule = self.rule.expect("findings are made under a rule");
        if (self.grade)(rule, Severity::Warn).is_some() {
            self.keep(rule, Severity::Warn, field.node(), &format_args!("{message}{AS_STORED}"), &hint, None);
        }
    }

    /// A [`problem_if`](Self::problem_if) at a `span` of the YAML that `field` holds.
    pub fn problem_within(&mut self, certain: bool, field: Text, span: Span, message: impl Display, hint: impl Hint) {
        let before = self.findings.len();
        self.problem_if(certain, field, message, hint);
        if let Some(finding) = self.findings.get_mut(before) {
            finding.within = Some(span);
        }
    }

    /// A problem only on the Kubernetes 1.x whose `minors` are given. While the version is unknown it is a warning.
    pub fn problem_on_kubernetes<'d>(
        &mut self,
        minors: impl RangeBounds<u16>,
        field: impl Field<'d>,
        message: impl Display,
        hint: impl Hint,
    ) {
        match self.target.kubernetes() {
            Some(Version { minor, .. }) if !minors.contains(&minor) => {}
            known => self.problem_if(known.is_some(), field, message, hint),
        }
    }

    /// A problem unless `name` has the `format`: "`what` "name" contains '_', so `outcome`". Returns whether it has.
    #[inline]
    pub fn require_format<'d>(
        &mut self,
        field: impl Field<'d>,
        what: &str,
        name: &str,
        format: Format,
        outcome: &str,
    ) -> bool {
        let Err(flaw) = format.check(name) else { return true };
        let hint = match field.node() {
            node if node.key() == name => format.advice(name).unsafe_fix(format.respell(name).map(Edit::Rename)),
            node if matches!(node.value(), Value::String(text) if text == name) => respell_value(format, name),
            _ => format.advice(name).no_fix(),
        };
        self.problem(field, format_args!("{what} {} {flaw}, so {outcome}", quoted(name)), hint);
        false
    }

    /// Runs `check`, whose findings are all warnings.
    pub fn leniently(&mut self, check: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_lenient, true);
        check(self);
        self.is_lenient = outer;
    }

    /// Runs `check` with `exemptions`, which touch no finding from outside it.
    pub fn exempting(&mut self, exemptions: Exemptions, check: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.exemptions, exemptions);
        check(self);
        self.exemptions = outer;
    }

    /// The findings in document order, each once.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|finding| (finding.order, finding.within.map(|span| span.start), finding.rule.id));
        self.findings.dedup();
        self.findings
    }

    #[cold]
    fn add(&mut self, at_most: Severity, node: Node<'_>, message: &dyn Display, hint: &dyn Display, fix: Option<Fix>) {
        let rule = self.rule.expect("findings are made under a rule");
        let Some(severity) = self.severity_for_target(rule) else { return };
        let order = node.extent().start;
        let is_under = |extents: &[Range<u32>]| extents.iter().any(|extent| extent.contains(&order));
        if is_under(&self.exemptions.ignored) {
            return;
        }
        let only_warns = self.is_lenient || is_under(&self.exemptions.only_warned);
        let severity = if only_warns { Severity::Warn } else { severity.min(at_most) };
        let operator = self.kind.operator();
        let may_differ = severity == Severity::Deny && rule.depends_on_operator() && self.target.is_unknown(operator);
        let (oldest, newest) = (operator.oldest(), operator.newest());
        let hedged = format_args!("{message} (as of {operator} {oldest} to {newest}; this one may differ)");
        let (severity, message) =
            if may_differ { (Severity::Warn, &hedged as &dyn Display) } else { (severity, message) };
        if let Some(severity) = (self.grade)(rule, severity) {
            self.keep(rule, severity, node, message, hint, fix);
        }
    }

    fn keep(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        node: Node<'_>,
        message: &dyn Display,
        hint: &dyn Display,
        fix: Option<Fix>,
    ) {
        let so_far = if severity == Severity::Deny { self.denials } else { self.findings.len() - self.denials };
        if so_far == MAX_FINDINGS {
            return;
        }
        self.denials += usize::from(severity == Severity::Deny);
        let line = |text: &dyn Display| one_line(&text.to_string(), MAX_MESSAGE).to_string();
        let message = line(message);
        // A site's policy keeps the administrator's words.
        let (hint, fix) = match placeholder::hint(node, &message).filter(|_| !rule.is_of_site()) {
            Some(not_substituted) => (not_substituted.to_owned(), None),
            None => (line(hint), fix),
        };
        self.findings.push(Finding {
            rule,
            severity,
            field: FieldPath::of(node, self.kind.schema()),
            within: None,
            message,
            hint,
            fix,
            identity: Identity::of(node, self.kind.schema()),
            order: node.extent().start,
        });
    }

    /// `None` if the operator is too old to have the rule.
    fn severity_for_target(&self, rule: &Rule) -> Option<Severity> {
        let in_doubt = match rule.since {
            Some(since) if !self.target.has(since.release) => return since.warn_before.then_some(Severity::Warn),
            // An operator that predates a plain `since` rule lacks its field, too, which is then never seen here.
            Some(since) => since.warn_before && self.target.doubts_version(since.release.operator),
            None => false,
        };
        let in_doubt = in_doubt || rule.gate.is_some_and(|gate| self.target.doubts_gate(gate));
        Some(if in_doubt { Severity::Warn } else { rule.severity })
    }
}
