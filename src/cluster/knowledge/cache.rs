//! Where the trimmed objects of one source are kept.

use super::resource::Raw;
use crate::model::Facts;
use crate::model::facts::Table;

/// What a watch or a list fills.
pub(super) trait Store: Send + Sync {
    /// Whether that changed anything that is kept.
    fn put(&mut self, object: &Raw) -> bool;

    /// Whether that changed anything that is kept.
    fn remove(&mut self, object: &Raw) -> bool;

    /// Records that one namespace, or else all, has been read in full.
    fn mark_read(&mut self, namespace: Option<&str>);

    fn count(&self) -> usize;

    /// Replaces this source's part of `facts`, and shares the rest.
    fn install(&self, facts: &mut Facts);
}

pub(super) struct Cache<T> {
    table: Table<T>,
    trim: fn(&str) -> serde_json::Result<T>,
    install: fn(&mut Facts, Table<T>),
}

impl<T: Clone + Default + PartialEq + Send + Sync + 'static> Cache<T> {
    pub fn boxed(trim: fn(&str) -> serde_json::Result<T>, install: fn(&mut Facts, Table<T>)) -> Box<dyn Store> {
        Box::new(Self { table: Table::default(), trim, install })
    }
}

impl<T: Clone + Default + PartialEq + Send + Sync> Store for Cache<T> {
    fn put(&mut self, object: &Raw) -> bool {
        let (namespace, name) = (object.namespace(), object.name());
        let trimmed = (self.trim)(object.json()).unwrap_or_else(|error| {
            tracing::warn!(namespace, name, %error, "cannot read an object; only its name is kept");
            T::default()
        });
        self.table.insert(namespace, name, trimmed)
    }

    fn remove(&mut self, object: &Raw) -> bool {
        self.table.remove(object.namespace(), object.name())
    }

    fn mark_read(&mut self, namespace: Option<&str>) {
        self.table.mark_read(namespace);
    }

    fn count(&self) -> usize {
        self.table.count()
    }

    fn install(&self, facts: &mut Facts) {
        (self.install)(facts, self.table.clone());
    }
}
