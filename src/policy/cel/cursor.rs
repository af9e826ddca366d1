//! Where in a workload an expression is evaluated, and the values that it has worked out so far.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;

use super::cost;
use super::fields::{CONTAINER, Field, GROUP, WORKLOAD};
use super::value::Value;
use crate::model::{Field as _, Opaque};
use crate::policy::resource::Resource;
use crate::policy::running_pods::RunningPods;
use crate::policy::subject::{Measured, Subject};
use crate::policy::unjudged::Unjudged;
use crate::workload::{PodContainer, PodGroup, Workload};

/// The level at which an expression is evaluated: once for the workload, for each group or for each container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Each {
    #[default]
    Workload,
    Group,
    Container,
}

/// What is added to the sums of the workload.
#[derive(Clone, Copy)]
pub enum Added<'a> {
    Nothing,
    Running(&'a RunningPods<'a>),
    /// More of each of these than any cap allows.
    Plenty(&'a [Resource<'a>]),
}

/// What all evaluations of one expression on one workload share.
pub struct Context<'a> {
    subject: &'a Subject<'a>,
    added: Added<'a>,
    /// The values of the fields that are too costly to compute again in each iteration of a loop.
    cache: RefCell<BTreeMap<(Position, &'static str), Option<Value<'a>>>>,
}

/// Points at the workload, at one of its groups or at one of its containers.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    context: &'a Context<'a>,
    pub position: Position,
}

/// The indices of a group, and of a container in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    group: Option<u32>,
    container: Option<u32>,
}

impl Each {
    pub fn variable(self) -> &'static str {
        match self {
            Self::Workload => "workload",
            Self::Group => "group",
            Self::Container => "container",
        }
    }

    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::Workload => WORKLOAD,
            Self::Group => GROUP,
            Self::Container => CONTAINER,
        }
    }
}

impl Display for Each {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.variable())
    }
}

impl<'a> Context<'a> {
    pub fn new(subject: &'a Subject<'a>, added: Added<'a>) -> Self {
        Self { subject, added, cache: RefCell::default() }
    }

    /// A cursor at the workload.
    pub fn top(&'a self) -> Cursor<'a> {
        Cursor { context: self, position: Position::default() }
    }

    /// A cursor at the workload, at each group or at each container.
    pub fn cursors(&'a self, each: Each) -> Vec<Cursor<'a>> {
        let top = self.top();
        match each {
            Each::Workload => vec![top],
            Each::Group => top.groups().collect(),
            Each::Container => top.groups().flat_map(Cursor::containers).collect(),
        }
    }
}

impl Position {
    pub fn measured<'s, 'a>(self, subject: &'s Subject<'a>) -> Option<&'s Measured<'a>> {
        subject.groups.get(self.group? as usize)
    }

    pub fn container<'a>(self, subject: &Subject<'a>) -> Option<&'a PodContainer<'a>> {
        self.measured(subject)?.group().containers.get(self.container? as usize)
    }
}

impl<'a> Cursor<'a> {
    pub fn subject(self) -> &'a Subject<'a> {
        self.context.subject
    }

    pub fn added(self) -> Added<'a> {
        self.context.added
    }

    pub fn workload(self) -> &'a Workload<'a> {
        self.subject().workload
    }

    /// The group at the cursor. Panics if there is none, but only the fields of a group or a container call this
    /// method.
    pub fn measured(self) -> &'a Measured<'a> {
        self.position.measured(self.subject()).expect("the cursor is in a group")
    }

    pub fn group(self) -> &'a PodGroup<'a> {
        self.measured().group()
    }

    pub fn container(self) -> &'a PodContainer<'a> {
        self.position.container(self.subject()).expect("the cursor is at a container")
    }

    pub fn groups(self) -> impl Iterator<Item = Self> {
        let indices = 0..self.subject().groups.len() as u32;
        indices.map(move |index| Self { position: Position { group: Some(index), container: None }, ..self })
    }

    pub fn containers(self) -> impl Iterator<Item = Self> {
        let indices = 0..self.group().containers.len() as u32;
        indices.map(move |index| Self { position: Position { container: Some(index), ..self.position }, ..self })
    }

    /// The group's maximum number of Pods, or `None` if the cursor is at the workload or at a container.
    pub fn pods_of_whole_group(self) -> Option<i64> {
        if self.position.container.is_some() {
            return None;
        }
        Some(self.position.measured(self.subject())?.count.most)
    }

    pub fn variable(self, each: Each) -> Value<'a> {
        let position = match each {
            Each::Workload => Position::default(),
            Each::Group => Position { container: None, ..self.position },
            Each::Container => self.position,
        };
        Value::Record(each.fields(), Self { position, ..self })
    }

    pub fn object(self) -> Value<'a> {
        Value::of_json(self.workload().object::<Opaque<'_>>().node())
    }

    /// Reads `field` at the cursor, from the cache if possible. Returns `None` if the field is absent.
    pub fn read(self, field: &Field) -> Result<Option<Value<'a>>, Unjudged> {
        if !field.is_cached {
            return (field.read)(self);
        }
        let key = (self.position, field.name);
        if let Some(value) = self.context.cache.borrow().get(&key) {
            return Ok(value.clone());
        }
        cost::new_entry()?;
        let value = (field.read)(self)?;
        self.context.cache.borrow_mut().insert(key, value.clone());
        Ok(value)
    }
}
