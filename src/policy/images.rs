//! The `images` form: where images may come from, and the tags that they may not have.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer};

use super::counts::pod_count;
use super::runtime_envs;
use super::subject::Subject;
use super::unjudged::Unjudged;
use super::violation::{Extent, Violation};
use crate::model::Text;
use crate::model::values::image_reference::{self, ImageReference, fully_qualified};
use crate::model::values::pattern::Pattern;
use crate::model::wording::{alternatives, escaped, quoted};
use crate::workload::{PodGroup, Role};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Images {
    /// The patterns of which an image must match one. If the key is absent, any image is allowed.
    #[serde(deserialize_with = "not_null")]
    allow: Option<Vec<Pattern>>,
    deny_tags: Vec<Pattern>,
}

/// What is wrong with an image. `predicate` is worded to follow "the image" in a message.
struct Objection {
    predicate: String,
    hint: String,
}

/// Refuses a null `allow`. The key is null when all its entries are commented out, and that must not allow every image.
fn not_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Pattern>>, D::Error> {
    match Option::deserialize(deserializer)? {
        Some(patterns) => Ok(Some(patterns)),
        None => Err(serde::de::Error::custom("\"allow\" is empty; give it a value, or remove it")),
    }
}

impl Images {
    pub fn is_empty(&self) -> bool {
        self.allow.is_none() && self.deny_tags.is_empty()
    }

    /// An error for a pattern that could never match.
    pub fn check_patterns(&self) -> Result<(), String> {
        for pattern in self.allow.iter().flatten() {
            check_image_pattern(pattern)?;
        }
        for pattern in &self.deny_tags {
            if !pattern.can_match(&["a"], |tag| {
                !tag.contains(['/', '@']) && image_reference::check(&format!("a:{tag}")).is_ok()
            }) {
                let pattern = pattern.to_string();
                return Err(format!("{} is not a tag; give one in each entry, without the colon", quoted(&pattern)));
            }
        }
        Ok(())
    }

    pub fn violations<'a>(&self, subject: &Subject<'a>) -> Result<Vec<Violation<'a>>, Unjudged> {
        let mut violations = self.violations_of_groups(subject);
        violations.extend(self.violations_of_runtime_envs(subject)?);
        Ok(violations)
    }

    fn violations_of_groups<'a>(&self, subject: &Subject<'a>) -> Vec<Violation<'a>> {
        let workload = subject.workload;
        let cluster = workload.ray_cluster.as_ref().filter(|cluster| cluster.is_created);
        let of_head = cluster.and_then(|cluster| cluster.head.ray?.image().get());
        let mut violations = Vec::new();
        for group in &workload.groups {
            for (user, image) in images_of(group) {
                // Skip a submitter that has the head's image. The mutating webhook may have copied that image, and the
                // head is already reported for it.
                if image.is_empty() || (group.role == Role::Submitter && image.get() == of_head) {
                    continue;
                }
                let Some(Objection { predicate, hint }) = self.objection(image.as_str()) else { continue };
                let message = format_args!("the image \"{}\" {predicate}", escaped(image.as_str()));
                let key = (group.role, quoted(group.name).to_string(), user, image.as_str());
                let extent = Extent::of_sizes([pod_count(workload, group).most.into()]);
                violations.push(Violation::new(key, image, message, hint).with_extent(extent));
            }
        }
        violations
    }

    /// Checks the `image_uri` and the `container.image` of each runtime env, since Ray runs its workers in those
    /// images.
    fn violations_of_runtime_envs<'a>(&self, subject: &Subject<'a>) -> Result<Vec<Violation<'a>>, Unjudged> {
        let Some(text) = runtime_envs::text_of(subject.workload) else { return Ok(Vec::new()) };
        if !runtime_envs::may_mention(subject.workload, "image") {
            return Ok(Vec::new());
        }
        let mut images = match subject.runtime_envs().images() {
            Ok(images) => images,
            Err(Unjudged::Unreadable(unreadable)) => {
                let message = format_args!("{}, so the images of its runtime envs cannot be checked", unreadable.cause);
                return Ok(vec![
                    Violation::new(unreadable.fingerprint, text, message, unreadable.hint).keeping_its_hint(),
                ]);
            }
            Err(cause) => return Err(cause),
        };
        images.sort_unstable();
        images.dedup();

        let mut violations = Vec::new();
        for image in images {
            // The reference must be well formed. Ray puts it into a shell command, where extra words could name another
            // image.
            if let Err(flaw) = image_reference::check(image) {
                let message = format_args!("the image of a runtime env {flaw}, so it cannot be checked");
                violations.push(Violation::new(image, text, message, flaw.advice()).keeping_its_hint());
            } else if let Some(Objection { predicate, hint }) = self.objection(image) {
                let message = format_args!("the image \"{}\" of a runtime env {predicate}", escaped(image));
                violations.push(Violation::new(image, text, message, hint));
            }
        }
        Ok(violations)
    }

    fn objection(&self, image: &str) -> Option<Objection> {
        let tag = ImageReference::split(image).effective_tag();
        let denied_tag = tag.filter(|tag| self.deny_tags.iter().any(|pattern| pattern.matches(tag)));
        match &self.allow {
            Some(allowed) if allowed.is_empty() => Some(Objection {
                predicate: "is refused, since this site allows no image here".to_owned(),
                hint: "ask an administrator".to_owned(),
            }),
            Some(allowed) if !is_allowed(image, allowed) => {
                let also = denied_tag.map(|tag| format!(", with another tag than {}", quoted(tag))).unwrap_or_default();
                Some(Objection {
                    predicate: "is not one that this site allows".to_owned(),
                    hint: format!("use one that matches {}{also}", alternatives(allowed)),
                })
            }
            _ => denied_tag.map(|tag| Objection {
                predicate: format!("has the tag {}, which this site forbids", quoted(tag)),
                hint: "name a fixed version, or only a digest".to_owned(),
            }),
        }
    }
}

fn is_allowed(image: &str, allowed: &[Pattern]) -> bool {
    let matches = |image: &str| allowed.iter().any(|pattern| pattern.matches(image));
    matches(image) || matches(&fully_qualified(image))
}

fn check_image_pattern(pattern: &Pattern) -> Result<(), String> {
    let text = pattern.to_string();
    let is_image = |image: &str| match image.split_once('@') {
        // The short sample endings below cannot complete a digest, so only the name before `@` is checked.
        Some((name, _)) if text.ends_with('*') => image_reference::check(name).is_ok(),
        _ => image_reference::check(image).is_ok(),
    };
    if text.contains("://") {
        Err(format!("{} is a URL; write it as an image is written", quoted(&text)))
    } else if !pattern.can_match(&["a", "/a", "0/a", "a/a"], is_image) {
        Err(format!("{} matches no image; give one in each entry, such as registry.example.com/*", quoted(&text)))
    } else {
        Ok(())
    }
}

/// Returns the container or volume name and the image field, for each container and volume in the manifest.
/// The containers that KubeRay adds are left out, because KubeRay reuses the manifest's images for those containers.
fn images_of<'a>(group: &PodGroup<'a>) -> impl Iterator<Item = (&'a str, Text<'a>)> {
    let containers = group.containers.iter().filter_map(|container| Some((container.name, container.written?.image())));
    containers.chain(group.spec.volumes().iter().map(|volume| (volume.name().as_str(), volume.image().reference())))
}

impl Display for Images {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("images")?;
        if let Some(allowed) = &self.allow {
            write!(formatter, " that match {}", alternatives(allowed))?;
        }
        if !self.deny_tags.is_empty() {
            write!(formatter, " without the tag {}", alternatives(&self.deny_tags))?;
        }
        Ok(())
    }
}
