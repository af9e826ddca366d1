//! Where the trimmed objects of one source are kept.

use super::resource::Raw;
use super::trim::Trim;
use crate::facts::{Facts, Table};

/// What a watch or a list fills.
pub(super) trait Store: Send + Sync {
    /// Adds or replaces `object`, and returns whether the store changed. If it cannot be decoded, only its name is
    /// kept.
    fn put(&mut self, object: &Raw) -> bool;

    /// Like [`put`](Self::put), but refuses an object that cannot be read.
    fn try_put(&mut self, object: &Raw) -> serde_json::Result<bool>;

    /// Removes `object`, and returns whether the store changed.
    fn remove(&mut self, object: &Raw) -> bool;

    /// Records that one namespace, or else all, has been read in full.
    fn mark_read(&mut self, namespace: Option<&str>);

    fn count(&self) -> usize;

    /// Replaces this source's part of `facts`, and shares the rest.
    fn install(&self, facts: &mut Facts);
}

pub(super) struct Cache<T> {
    table: Table<T>,
    trim: Trim<T>,
    install: fn(&mut Facts, Table<T>),
}

impl<T: Clone + Default + PartialEq + Send + Sync + 'static> Cache<T> {
    pub fn boxed(trim: Trim<T>, install: fn(&mut Facts, Table<T>)) -> Box<dyn Store> {
        Box::new(Self { table: Table::default(), trim, install })
    }
}

impl<T: Clone + Default + PartialEq + Send + Sync> Store for Cache<T> {
    fn put(&mut self, object: &Raw) -> bool {
        self.try_put(object).unwrap_or_else(|error| {
            let (namespace, name) = (object.namespace(), object.name());
            tracing::warn!(namespace, name, %error, "cannot read an object; only its name is kept");
            self.table.insert(namespace, name, T::default())
        })
    }

    fn try_put(&mut self, object: &Raw) -> serde_json::Result<bool> {
        Ok(self.table.insert(object.namespace(), object.name(), (self.trim)(object.json())?))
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
