//! The `images` form: where images may come from, and the tags that they may not have.

use std::fmt::{self, Display};

use serde::Deserialize;

use super::update::{Violation, Violations};
use crate::model::values::image_reference::{ImageReference, fully_qualified};
use crate::model::values::pattern::Pattern;
use crate::model::wording::{alternatives, escaped, quoted};
use crate::model::{Field, Opaque, Text};
use crate::workload::{PodGroup, Role, Workload};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Images {
    /// Absent to allow any.
    allow: Option<Vec<Pattern>>,
    deny_tags: Vec<Pattern>,
}

impl Images {
    pub fn is_empty(&self) -> bool {
        self.allow.is_none() && self.deny_tags.is_empty()
    }

    /// A pattern that could never match.
    pub fn mistake(&self) -> Option<String> {
        let has =
            |patterns: &[Pattern], part: &str| patterns.iter().map(Pattern::to_string).find(|it| it.contains(part));
        let url = has(self.allow.as_deref().unwrap_or_default(), "://");
        let url = url.map(|it| format!("{} is a URL; write it as an image is written", quoted(&it)));
        url.or(
            has(&self.deny_tags, ":").map(|it| format!("{} is no tag; write only what follows the colon", quoted(&it)))
        )
    }

    pub fn violations<'a>(&self, workload: &Workload<'a>) -> Violations<'a> {
        let cluster = workload.ray_cluster.as_ref().filter(|cluster| cluster.is_created);
        let of_head = cluster.and_then(|cluster| cluster.head.ray?.image().get());
        let written = workload.groups.iter().flat_map(|group| images(group).map(move |image| (group, image)));
        // The mutating webhook may have copied the head's image there, and the head answers for it.
        let written = written.filter(|(group, (_, image))| group.role != Role::Submitter || image.get() != of_head);
        let violations = written.filter_map(|(group, (user, image))| {
            let (message, hint) = self.objection(image.non_empty()?)?;
            let key = format_args!("{} {} {}", quoted(group.name), quoted(user), image.as_str());
            Some(Violation::new(key, Opaque::view(image.node()), message, hint).with_extent(group.count.most))
        });
        violations.collect()
    }

    fn objection(&self, image: &str) -> Option<(String, String)> {
        let tag = ImageReference::split(image).effective_tag();
        let shown = escaped(image);
        let is_allowed = |pattern: &Pattern| pattern.matches(image) || pattern.matches(&fully_qualified(image));
        let is_denied = |tag: &&str| self.deny_tags.iter().any(|pattern| pattern.matches(tag));
        match (self.allow.as_ref().filter(|allowed| !allowed.iter().any(is_allowed)), tag.filter(is_denied)) {
            (None, None) => None,
            (None, Some(tag)) => {
                let message = format!("the image \"{shown}\" has the tag {}, which this site forbids", quoted(tag));
                Some((message, "name a fixed version, or only a digest".to_owned()))
            }
            (Some(allowed), _) if allowed.is_empty() => Some((
                format!("this site allows no image here, and so not \"{shown}\""),
                "ask an administrator".to_owned(),
            )),
            (Some(allowed), tag) => {
                let also = tag.map(|tag| format!(", with another tag than {}", quoted(tag))).unwrap_or_default();
                let hint = format!("use one that matches {}{also}", alternatives(allowed));
                Some((format!("the image \"{shown}\" is not one that this site allows"), hint))
            }
        }
    }
}

/// Each image that the user names, with the container or volume that has it. KubeRay's own containers repeat these.
fn images<'a>(group: &PodGroup<'a>) -> impl Iterator<Item = (&'a str, Text<'a>)> {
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
