//! Where checks put their findings.

use std::fmt::Display;
use std::ops::{Range, RangeBounds};

use super::fix::{Fixable, respell_value};
use super::registry::Subject;
use super::{Certainty, Edit, Finding, FindingKey, Fix, Hint, RelatedField, Rule, Severity, placeholder};
use crate::facts::{Facts, Target};
use crate::model::document::Value;
use crate::model::view::path::Identity;
use crate::model::wording::{one_line, quoted};
use crate::model::{Field, FieldPath, Format, Kind, Node, Operator, Text, Version};
use crate::yaml::Span;

/// A report keeps this many denials and as many warnings, so that warnings never crowd out a denial. It bounds the
/// memory that one review can take.
pub const MAX_FINDINGS: usize = 5_000;
const MAX_MESSAGE: usize = 600;

/// Gives the severity that a new finding starts with, or `None` if its rule is off.
pub type InitialSeverity<'a> = dyn Fn(&Rule, Certainty) -> Option<Severity> + 'a;

/// Collects findings, and tells checks what they are judging against.
///
/// A message says what is wrong and what would happen; a hint says what to write instead. Both start in lower case
/// and have no full stop, since they are shown as `field: message; hint [rule/id]`. Neither may hold the value of an
/// environment variable, a password or a token.
pub struct Report<'a> {
    kind: Kind,
    target: &'a Target,
    facts: &'a Facts,
    initial_severity: &'a InitialSeverity<'a>,
    /// The rule whose check is running.
    rule: Option<&'static Rule>,
    /// The most certain that a finding of the running check can be.
    certainty: Certainty,
    exemptions: Exemptions,
    findings: Vec<Finding>,
    denials: usize,
}

/// What a check says of one field.
struct Draft<'d> {
    node: Node<'d>,
    certainty: Certainty,
    is_inherited: bool,
    message: &'d dyn Display,
    hint: &'d dyn Display,
    fix: Option<&'d Fix>,
}

/// Fields whose findings are downgraded to uncertain, or dropped. An exemption covers everything inside its field.
#[derive(Default)]
pub struct Exemptions {
    only_warned: Vec<(Range<u32>, Certainty)>,
    ignored: Vec<Range<u32>>,
}

impl Exemptions {
    pub fn only_warn<'d>(&mut self, field: impl Field<'d>) {
        self.only_warned.extend(field.if_set().map(|field| (field.node().extent(), Certainty::Likely)));
    }

    /// Findings here are [conditional](Certainty::Conditional).
    pub fn hold_unless<'d>(&mut self, field: impl Field<'d>, condition: &'static str) {
        self.only_warned.extend(field.if_set().map(|field| (field.node().extent(), Certainty::Conditional(condition))));
    }

    /// Drops all findings in `field`. Use it for a field that the operator discards.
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
            initial_severity: &|rule, certainty| Some(certainty.default_severity(rule)),
            rule: None,
            certainty: Certainty::Certain,
            exemptions: Exemptions::default(),
            findings: Vec::new(),
            denials: 0,
        }
    }

    pub fn graded_by(self, initial_severity: &'a InitialSeverity<'a>) -> Self {
        Self { initial_severity, ..self }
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

    /// A finding that is certain. It has the rule's own severity.
    pub fn problem<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(Draft::new(field.node(), Certainty::Certain, &message, &hint));
    }

    /// A finding that is likely but not certain. It is a warning whatever the rule's severity.
    pub fn warning<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(Draft::new(field.node(), Certainty::Likely, &message, &hint));
    }

    /// A [`problem`](Self::problem) if it is `certain`, or else a [`warning`](Self::warning).
    pub fn problem_if<'d>(&mut self, certain: bool, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        let certainty = if certain { Certainty::Certain } else { Certainty::Likely };
        self.add(Draft::new(field.node(), certainty, &message, &hint));
    }

    /// A [`problem`](Self::problem) that the check has seen in the stored object too. This is for policies, which
    /// compare the two objects themselves; the engine does that for the built-in rules.
    pub fn inherited<'d>(&mut self, field: impl Field<'d>, message: impl Display, hint: impl Hint) {
        self.add(Draft { is_inherited: true, ..Draft::new(field.node(), Certainty::Certain, &message, &hint) });
    }

    /// A [`problem_if`](Self::problem_if) at a `span` of the YAML that `field` holds.
    pub fn problem_within(&mut self, certain: bool, field: Text, span: Span, message: impl Display, hint: impl Hint) {
        let before = self.findings.len();
        self.problem_if(certain, field, message, hint);
        if let Some(finding) = self.findings.get_mut(before) {
            finding.within = Some(span);
            let text_before = field.as_str().get(..span.start).unwrap_or_default();
            finding.line_within = Some(1 + text_before.matches('\n').count());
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

    /// Runs `check`, whose findings are no more certain than `certainty`.
    pub fn at_most(&mut self, certainty: Certainty, check: impl FnOnce(&mut Self)) {
        let outer = self.certainty;
        if outer == Certainty::Certain {
            self.certainty = certainty;
        }
        check(self);
        self.certainty = outer;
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
    fn add(&mut self, draft: Draft<'_>) {
        let rule = self.rule.expect("findings are made under a rule");
        let node = draft.node;
        if !self.applies_to_release(rule) || contains(&self.exemptions.ignored, node) {
            return;
        }
        let traced = node.trace();
        // Built-in rules skip a value that is only a placeholder, but a site policy applies even there.
        if traced.is_placeholder && !rule.is_of_site() {
            return;
        }
        let certainty = self.certainty_of(rule, &draft);
        let Some(severity) = (self.initial_severity)(rule, certainty) else { return };
        if !self.take_room(severity == Severity::Deny && !draft.is_inherited) {
            return;
        }

        let message = one_line(&draft.message.to_string(), MAX_MESSAGE).to_string();
        let (hint, fix) = match placeholder::hint(node, &message) {
            // A site's policy keeps the administrator's hint.
            Some(not_substituted) if !rule.is_of_site() => (not_substituted.to_owned(), None),
            _ => (one_line(&draft.hint.to_string(), MAX_MESSAGE).to_string(), draft.fix.cloned()),
        };
        let related = traced.related.map(|(object, field)| RelatedField {
            kind: object.kind.name(),
            name: object.name.to_owned(),
            field: FieldPath::of(field, object.kind.schema()),
        });
        self.findings.push(Finding {
            is_on_default: false,
            rule,
            certainty,
            severity,
            waiver: None,
            is_inherited: draft.is_inherited,
            field: FieldPath::of(traced.field, self.kind.schema()),
            within: None,
            line_within: None,
            related,
            key: FindingKey::new(rule, Identity::of(traced.field, self.kind.schema()), &message),
            message,
            hint,
            fix: fix.filter(|fix| traced.is_editable && !fix.edit.misses_its_field(traced.field, self.kind.schema())),
            order: traced.field.extent().start,
        });
    }

    /// Counts one more denial or warning, unless there are [`MAX_FINDINGS`] of those already.
    fn take_room(&mut self, is_denial: bool) -> bool {
        let kept = if is_denial { self.denials } else { self.findings.len() - self.denials };
        if kept == MAX_FINDINGS {
            return false;
        }
        self.denials += usize::from(is_denial);
        true
    }

    /// False if the operator is too old for the rule to mean anything.
    fn applies_to_release(&self, rule: &Rule) -> bool {
        rule.since.is_none_or(|since| since.warn_before || self.target.has(since.behaviour))
    }

    /// Returns the check's certainty, lowered if the field is exempted or the cluster's operator may behave
    /// differently.
    fn certainty_of(&self, rule: &Rule, draft: &Draft<'_>) -> Certainty {
        // A TrainJob's JobSet is also judged by JobSet's rules.
        let operator = if rule.family() == "jobset" { Operator::JobSet } else { self.kind.operator() };
        let position = draft.node.extent().start;
        let exemption = self.exemptions.only_warned.iter().find(|(extent, _)| extent.contains(&position));
        if draft.certainty != Certainty::Certain {
            draft.certainty
        } else if let Some((_, certainty)) = exemption {
            *certainty
        } else if self.operator_may_accept(rule) {
            Certainty::Likely
        } else if self.certainty != Certainty::Certain {
            self.certainty
        } else if rule.severity == Severity::Deny && rule.depends_on_operator() && self.target.is_unknown(operator) {
            Certainty::OnKnownReleases(operator)
        } else {
            Certainty::Certain
        }
    }

    /// Whether the operator's release or one of its gates may let through what `rule` denies.
    fn operator_may_accept(&self, rule: &Rule) -> bool {
        let may_be_older = rule.since.is_some_and(|since| {
            since.warn_before
                && (!self.target.has(since.behaviour) || self.target.doubts_version(since.behaviour.operator()))
        });
        may_be_older || rule.gate.is_some_and(|gate| self.target.doubts_gate(gate))
    }
}

impl<'d> Draft<'d> {
    fn new(node: Node<'d>, certainty: Certainty, message: &'d dyn Display, hint: &'d impl Hint) -> Self {
        Self { node, certainty, is_inherited: false, message, hint: hint.wording(), fix: hint.attached_fix() }
    }
}

fn contains(extents: &[Range<u32>], node: Node<'_>) -> bool {
    let position = node.extent().start;
    extents.iter().any(|extent| extent.contains(&position))
}
