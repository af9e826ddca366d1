//! The objects of one resource, by namespace and name.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

/// The namespace of objects that have none.
pub const CLUSTER_WIDE: &str = "";

/// The objects of one namespace, by name.
pub type Objects<T> = BTreeMap<Box<str>, T>;

/// The known objects of one resource. It distinguishes "does not exist" from "has not been read". Clones share their
/// data, and a write copies only the namespace that it changes.
#[derive(Clone, Debug)]
pub struct Table<T> {
    /// Every namespace was read, so one without an entry is empty rather than unknown.
    complete: bool,
    namespaces: Arc<BTreeMap<Arc<str>, Arc<Objects<T>>>>,
    /// An empty map to return for a namespace that has no entry.
    no_objects: Objects<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { complete: false, namespaces: Arc::default(), no_objects: Objects::new() }
    }
}

impl<T> Table<T> {
    pub fn is_known(&self) -> bool {
        self.complete || !self.namespaces.is_empty()
    }

    /// `None` if the namespace has not been read.
    pub fn within(&self, namespace: &str) -> Option<&Objects<T>> {
        self.namespaces.get(namespace).map(Arc::as_ref).or(self.complete.then_some(&self.no_objects))
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<&T> {
        self.namespaces.get(namespace)?.get(name)
    }

    /// The objects that are known in a namespace, with their names.
    pub fn each<'t>(&'t self, namespace: &str) -> impl Iterator<Item = (&'t str, &'t T)> + Clone + use<'t, T> {
        self.within(namespace).into_iter().flatten().map(|(name, object)| (&**name, object))
    }

    pub fn count(&self) -> usize {
        self.namespaces.values().map(|objects| objects.len()).sum()
    }
}

impl<T: Clone + PartialEq> Table<T> {
    /// Records that one namespace, or else all, has been read in full.
    pub fn mark_read(&mut self, namespace: Option<&str>) {
        match namespace {
            Some(namespace) => _ = self.objects_mut(namespace),
            None => self.complete = true,
        }
    }

    /// Adds or replaces an object. Returns whether the table changed.
    pub fn insert(&mut self, namespace: &str, name: &str, object: T) -> bool {
        let is_news = self.get(namespace, name) != Some(&object);
        if is_news {
            self.objects_mut(namespace).insert(name.into(), object);
        }
        is_news
    }

    /// Removes an object. Returns whether the table changed.
    pub fn remove(&mut self, namespace: &str, name: &str) -> bool {
        if self.get(namespace, name).is_none() {
            return false;
        }
        let objects = self.objects_mut(namespace);
        objects.remove(name);
        if objects.is_empty() && self.complete {
            Arc::make_mut(&mut self.namespaces).remove(namespace);
        }
        true
    }

    fn objects_mut(&mut self, namespace: &str) -> &mut Objects<T> {
        Arc::make_mut(Arc::make_mut(&mut self.namespaces).entry(namespace.into()).or_default())
    }
}

/// Reads a complete table from a map whose keys are `namespace/name` or `name`, or from a list of such keys.
impl<'de, T: Deserialize<'de> + Clone + PartialEq + Default> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written<T> {
            Keys(Vec<String>),
            Objects(BTreeMap<String, T>),
        }

        let objects = match Written::deserialize(deserializer)? {
            Written::Keys(keys) => keys.into_iter().map(|key| (key, T::default())).collect(),
            Written::Objects(objects) => objects,
        };
        let mut table = Self { complete: true, ..Self::default() };
        for (key, object) in objects {
            let (namespace, name) = key.split_once('/').unwrap_or((CLUSTER_WIDE, &key));
            table.insert(namespace, name, object);
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_is_unknown_until_it_is_read() {
        let mut table = Table::<()>::default();
        table.mark_read(Some("ml"));
        assert_eq!((table.within("ml").map(Objects::len), table.within("ops")), (Some(0), None));
        table.mark_read(None);
        assert_eq!(table.within("ops").map(Objects::len), Some(0));
    }

    #[test]
    fn a_write_copies_only_its_namespace_and_leaves_snapshots_alone() {
        let mut table: Table<()> = serde_json::from_str(r#"["ml/a", "ops/b"]"#).unwrap();
        let snapshot = table.clone();
        assert!(!table.insert("ml", "a", ()) && Arc::ptr_eq(&table.namespaces, &snapshot.namespaces));
        assert!(table.remove("ml", "a") && snapshot.get("ml", "a").is_some());
        assert!(Arc::ptr_eq(&table.namespaces["ops"], &snapshot.namespaces["ops"]));
    }
}
