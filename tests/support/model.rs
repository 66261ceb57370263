//! A reference implementation of list splitting on `serde_json` values. It supports only the
//! lists that the `generate` module produces.

use serde::Deserialize;
use serde_json::{Value, json};

/// Parses the YAML stream `text`, and returns its non-null documents with merge keys (`<<`)
/// resolved. Returns an error message if `text` is invalid YAML or cannot be converted to JSON.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, String> {
    let mut documents = Vec::new();
    for document in serde_yaml::Deserializer::from_str(text) {
        let value = serde_yaml::Value::deserialize(document).map_err(|error| error.to_string())?;
        documents.push(resolve_merge_keys(
            serde_json::to_value(value).map_err(|error| error.to_string())?,
        ));
    }
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Parses `text` as a stream of JSON values. Panics if `text` is invalid JSON.
pub fn parse_json(text: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().unwrap()
}

/// Replaces each merge key (`<<`) in `value` with the merged entries. An explicit key takes
/// precedence over a merged key, and an earlier merge source over a later source.
fn resolve_merge_keys(value: Value) -> Value {
    match value {
        Value::Array(elements) => elements.into_iter().map(resolve_merge_keys).collect(),
        Value::Object(entries) => {
            let mut resolved_entries: serde_json::Map<_, _> =
                entries.into_iter().map(|(key, value)| (key, resolve_merge_keys(value))).collect();
            let sources = match resolved_entries.remove("<<") {
                Some(Value::Array(sources)) => sources,
                source => source.into_iter().collect(),
            };
            for (key, value) in sources.iter().filter_map(Value::as_object).flatten() {
                resolved_entries.entry(key).or_insert_with(|| value.clone());
            }
            resolved_entries.into()
        }
        scalar => scalar,
    }
}

/// Returns the resources that splitting the lists in `items` is expected to produce.
pub fn split_lists(items: &[Value]) -> Vec<Value> {
    items.iter().flat_map(|item| extract_resources(item.clone(), &Value::Null)).collect()
}

/// Returns the members of `item` recursively if it is a list, and otherwise `item` itself.
/// `inherited_hook` is the `helm.sh/hook` annotation from the enclosing lists, or null.
fn extract_resources(mut item: Value, inherited_hook: &Value) -> Vec<Value> {
    let own_hook = &item["metadata"]["annotations"]["helm.sh/hook"];
    let hook = if own_hook.is_null() { inherited_hook } else { own_hook }.clone();
    if item["kind"] != "List" && item["kind"] != "ConfigMapList" {
        if !hook.is_null() {
            item["metadata"]["annotations"]["helm.sh/hook"] = hook;
        }
        return vec![item];
    }
    let members = item["items"].as_array().unwrap().iter().filter(|member| !member.is_null());
    let typed_members = members.cloned().map(|mut member| {
        if member["kind"].is_null() {
            (member["apiVersion"], member["kind"]) = (json!("v1"), json!("ConfigMap"));
        }
        member
    });
    typed_members.flat_map(|member| extract_resources(member, &hook)).collect()
}

/// Returns `Kind/name` for each of `resources`. A missing kind or name is an empty string.
pub fn collect_names(resources: &[Value]) -> Vec<String> {
    let get_string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    resources
        .iter()
        .map(|resource| {
            format!(
                "{}/{}",
                get_string(&resource["kind"]),
                get_string(&resource["metadata"]["name"])
            )
        })
        .collect()
}
