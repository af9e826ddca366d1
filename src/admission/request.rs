//! Decoding a review, in one pass and without copying.

use std::borrow::Cow;

use super::Route;
use crate::model::Document;
use crate::model::json::{self, Problem, Reader, Scalar};
use crate::model::wording::quoted;

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";
pub(super) const KIND: &str = "AdmissionReview";

/// A body that cannot be answered with a review. No message repeats a value from the object.
#[derive(Debug, thiserror::Error)]
pub enum BadReview {
    #[error("the body is not JSON: it is not UTF-8 after byte {}", .0.valid_up_to())]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is not JSON that can be read: {0}")]
    Syntax(json::Error),
    #[error("the body is not an AdmissionReview: {0}")]
    Shape(json::Error),
    #[error("the body has apiVersion {} and kind {}, but only {API_VERSION} {KIND} is served", quoted(.0), quoted(.1))]
    Version(String, String),
    #[error("the AdmissionReview has no {0}")]
    Missing(&'static str),
    #[error("a review of kind {} was sent to {}; check the webhook's path", quoted(.0), .1.path())]
    WrongRoute(String, Route),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Create, Self::Update, Self::Delete, Self::Connect];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

pub(super) struct Review<'a> {
    pub uid: Cow<'a, str>,
    pub operation: Operation,
    pub namespace: Cow<'a, str>,
    pub object: Option<Document<'a>>,
    pub old_object: Option<Document<'a>>,
    pub dry_run: Option<bool>,
    kind: Cow<'a, str>,
    sub_resource: Cow<'a, str>,
}

/// What was sent, before it is known to be complete.
#[derive(Default)]
struct Envelope<'a> {
    api_version: Cow<'a, str>,
    kind: Cow<'a, str>,
    request: Option<Fields<'a>>,
}

#[derive(Default)]
struct Fields<'a> {
    uid: Option<Cow<'a, str>>,
    operation: Option<Operation>,
    namespace: Cow<'a, str>,
    object: Option<Document<'a>>,
    old_object: Option<Document<'a>>,
    dry_run: Option<bool>,
    kind: Cow<'a, str>,
    sub_resource: Cow<'a, str>,
}

/// Reads an object's members, passing over those that are null.
fn members<'a>(
    reader: &mut Reader<'a>,
    mut member: impl FnMut(&mut Reader<'a>, &str) -> Result<(), json::Error>,
) -> Result<(), json::Error> {
    reader.object(|reader, key| if reader.null()? { Ok(()) } else { member(reader, &key) })
}

impl<'a> Envelope<'a> {
    fn read(text: &'a str) -> Result<Self, json::Error> {
        let (mut reader, mut envelope) = (Reader::new(text), Self::default());
        members(&mut reader, |reader, key| {
            match key {
                "apiVersion" => envelope.api_version = reader.string()?,
                "kind" => envelope.kind = reader.string()?,
                "request" => envelope.request.insert(Fields::default()).read(reader)?,
                _ => reader.skip()?,
            }
            Ok(())
        })?;
        reader.finish().map(|()| envelope)
    }
}

impl<'a> Fields<'a> {
    fn read(&mut self, reader: &mut Reader<'a>) -> Result<(), json::Error> {
        members(reader, |reader, key| {
            match key {
                "uid" => self.uid = Some(reader.string()?),
                "operation" => {
                    let name = reader.string()?;
                    let known = Operation::ALL.into_iter().find(|operation| operation.name() == name);
                    self.operation = Some(known.ok_or_else(|| reader.error(Problem::Expected("a known operation")))?);
                }
                "namespace" => self.namespace = reader.string()?,
                "subResource" => self.sub_resource = reader.string()?,
                "object" => self.object = Some(Document::read(reader)?),
                "oldObject" => self.old_object = Some(Document::read(reader)?),
                "dryRun" => self.dry_run = Some(reader.scalar()? == Scalar::Bool(true)),
                "kind" => members(reader, |reader, key| match key {
                    "kind" => reader.string().map(|kind| self.kind = kind),
                    _ => reader.skip(),
                })?,
                _ => reader.skip()?,
            }
            Ok(())
        })
    }
}

impl<'a> Review<'a> {
    pub fn decode(body: &'a [u8]) -> Result<Self, BadReview> {
        let text = std::str::from_utf8(body)?;
        let envelope = Envelope::read(text).map_err(|error| {
            let mut reader = Reader::new(text);
            match reader.skip().and_then(|()| reader.finish()) {
                Ok(()) if error.problem != Problem::String => BadReview::Shape(error),
                syntax => BadReview::Syntax(syntax.err().unwrap_or(error)),
            }
        })?;
        if envelope.api_version != API_VERSION || envelope.kind != KIND {
            return Err(BadReview::Version(envelope.api_version.into(), envelope.kind.into()));
        }
        let Fields { uid, operation, namespace, object, old_object, dry_run, kind, sub_resource } =
            envelope.request.ok_or(BadReview::Missing("request"))?;
        let uid = uid.ok_or(BadReview::Missing("request.uid"))?;
        let operation = operation.ok_or(BadReview::Missing("request.operation"))?;
        Ok(Self { uid, operation, namespace, object, old_object, dry_run, kind, sub_resource })
    }

    /// `None` for a deletion or a write to a subresource, which are never stood in the way of.
    pub fn judged_object(&self, route: Route) -> Result<Option<&Document<'a>>, BadReview> {
        if matches!(self.operation, Operation::Delete | Operation::Connect) || !self.sub_resource.is_empty() {
            return Ok(None);
        }
        if !self.kind.is_empty() && self.kind != route.kind.name() {
            return Err(BadReview::WrongRoute(self.kind.to_string(), route));
        }
        self.object.as_ref().map(Some).ok_or(BadReview::Missing("request.object"))
    }
}
