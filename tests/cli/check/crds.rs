//! The model against the real CRDs, field by field, so that no real field is ever called unknown.

use std::collections::BTreeSet;

use anteroom::model::view::schema::{Property, Schema, Served};
use anteroom::model::{Kind, Operator};
use anteroom::yaml;
use serde_json::{Value, json};

/// The expressions that `rules::schema` implements, with `self == oldSelf`, by the field that has them.
const WITH_EXPRESSIONS: [&str; 27] = [
    "spec",
    "failurePolicy",
    "network",
    "dependsOn",
    "startupPolicy",
    "successPolicy",
    "volumeClaimPolicies",
    "backend",
    "managedBy",
    "deletionStrategy",
    "condition",
    "runtimeRef",
    "trainer",
    "initializer",
    "storageUri",
    "activeDeadlineSeconds",
    "manager",
    "serviceAccountName",
    "volumes",
    "initContainers",
    "containers",
    "imagePullSecrets",
    "securityContext",
    "terminationGracePeriodSeconds",
    "mlPolicy",
    "numProcPerNode",
    "containerNames",
];

#[test]
#[ignore = "needs the real CRDs in ANTEROOM_TEST_CRDS"]
fn the_model_matches_the_real_crds() {
    let folder = std::env::var("ANTEROOM_TEST_CRDS").expect("ANTEROOM_TEST_CRDS names the CRDs' folder");
    let mut comparison = Comparison { version: Served::Stored, fields: 0, differences: Vec::new() };
    for kind in Kind::ALL.into_iter().chain(Kind::RUNTIMES) {
        let subfolder = if kind.operator() == Operator::Trainer { "../trainer/crds" } else { "." };
        let text =
            std::fs::read_to_string(format!("{folder}/{subfolder}/{}_{}.yaml", kind.group(), kind.plural())).unwrap();
        for version in yaml::first_value(&text).unwrap()["spec"]["versions"].as_array().unwrap() {
            let name = version["name"].as_str().unwrap();
            comparison.version = Served::of(&format!("{}/{name}", kind.group()));
            // The API server decodes metadata by itself, and ignores the status in a write.
            let spec = &version["schema"]["openAPIV3Schema"]["properties"]["spec"];
            comparison.types(&format!("{name} {kind}.spec"), kind.schema().child("spec"), spec);
        }
    }
    println!("{} fields compared", comparison.fields);
    assert!(comparison.fields > 20_000);
    assert!(comparison.differences.is_empty(), "{}", comparison.differences.join("\n"));
}

struct Comparison {
    version: Served,
    fields: usize,
    differences: Vec<String>,
}

impl Comparison {
    fn same(&mut self, path: &str, what: &str, ours: Value, theirs: &Value) {
        if ours != *theirs {
            self.differences.push(format!("{path}: {what} is {ours} in the model and {theirs} in the CRD"));
        }
    }

    fn types(&mut self, path: &str, ours: &Schema, theirs: &Value) {
        let name = match ours {
            Schema::Text => json!("string"),
            Schema::Flag => json!("boolean"),
            Schema::Int | Schema::Long => json!("integer"),
            Schema::Decimal => json!("number"),
            Schema::Amount | Schema::IntOrText => Value::Null,
            Schema::List(_) => json!("array"),
            Schema::Map(_) | Schema::Object(_) | Schema::Opaque => json!("object"),
        };
        self.same(path, "the type", name, &theirs["type"]);
        let field = path.trim_end_matches("[]").rsplit('.').next().unwrap();
        if theirs.get("x-kubernetes-validations").is_some() && !WITH_EXPRESSIONS.contains(&field) {
            self.differences.push(format!("{path}: the CRD has an expression that no rule implements"));
        }
        match ours {
            // A few indexes have no stated width. None can usefully pass 32 bits.
            Schema::Int if theirs.get("format").is_none() => {}
            Schema::Int => self.same(path, "the width", json!("int32"), &theirs["format"]),
            Schema::Long => self.same(path, "the width", json!("int64"), &theirs["format"]),
            Schema::Amount | Schema::IntOrText => {
                self.same(
                    path,
                    "being a quantity",
                    json!(matches!(ours, Schema::Amount)),
                    &json!(theirs.get("pattern").is_some()),
                );
            }
            Schema::List(item) => self.types(&format!("{path}[]"), item, &theirs["items"]),
            Schema::Map(item) => self.types(&format!("{path}{{}}"), item, &theirs["additionalProperties"]),
            Schema::Object(_) | Schema::Opaque => self.fields(path, ours, theirs),
            _ => {}
        }
    }

    fn fields(&mut self, path: &str, ours: &Schema, theirs: &Value) {
        let version = self.version;
        let properties = || ours.properties().iter().filter(|property| property.exists_in(version));
        let our_keys: BTreeSet<_> = properties().map(|property| property.key).collect();
        let their_keys: BTreeSet<_> =
            theirs["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
        self.same(path, "the set of fields", json!(our_keys), &json!(their_keys));
        for property in properties() {
            let path = format!("{path}.{}", property.key);
            let required = theirs["required"].as_array().is_some_and(|keys| keys.contains(&json!(property.key)));
            self.same(&path, "required", json!(property.is_required_in(version)), &json!(required));
            self.attributes(&path, property, &theirs["properties"][property.key]);
            self.types(&path, property.schema, &theirs["properties"][property.key]);
        }
    }

    fn attributes(&mut self, path: &str, ours: &Property, theirs: &Value) {
        self.fields += 1;
        let first = |keys: [&str; 3]| keys.iter().find_map(|key| theirs.get(key)).unwrap_or(&Value::Null);
        let list_type = &theirs["x-kubernetes-list-type"];
        let keys = Some(ours.identity).filter(|keys| ours.unique && !keys.is_empty());
        self.same(path, "the default", ours.default.into(), &theirs["default"]);
        self.same(path, "the enum", json!(Some(ours.one_of).filter(|values| !values.is_empty())), &theirs["enum"]);
        self.same(path, "the lower bound", json!(ours.at_least), first(["minimum", "minLength", "minItems"]));
        self.same(path, "the upper bound", json!(ours.at_most), first(["maximum", "maxLength", "maxItems"]));
        self.same(path, "uniqueness", json!(ours.unique), &json!(list_type == "map" || list_type == "set"));
        self.same(path, "the list's key", json!(keys), &theirs["x-kubernetes-list-map-keys"]);
        self.same(path, "being a time", json!(ours.timestamp), &json!(theirs["format"] == "date-time"));
    }
}
