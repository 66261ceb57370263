//! Generates the benchmark's inputs. The size of each input is linear in `count`.

use serde_json::{Value, json};

const RESOURCE_LIST_HEADER: &str =
    "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n";
const LIST_HEADER: &str = "apiVersion: v1\nkind: List\nitems:\n";
const MEMBERS_PER_LIST: usize = 10;

pub fn build_deployment(index: usize) -> Value {
    let name = format!("service-{index}");
    let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop"});
    let container = json!({
        "name": "app",
        "image": format!("shop/{name}:1.4.2"),
        "args": ["--port=8080", "--log-level=info"],
        "env": [{"name": "MODE", "value": "production"}, {"name": "WORKERS", "value": "8"}],
        "ports": [{"name": "http", "containerPort": 8080}],
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}, "periodSeconds": 10},
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "shop", "labels": labels},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    })
}

/// Returns items that contain `count` Deployments, half of which are members of lists.
pub fn build_mixed_items(count: usize) -> Vec<Value> {
    let build_group = |start: usize| {
        let members: Vec<_> = (start..start + MEMBERS_PER_LIST).map(build_deployment).collect();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": members});
        (start + MEMBERS_PER_LIST..start + 2 * MEMBERS_PER_LIST).map(build_deployment).chain([list])
    };
    (0..count).step_by(2 * MEMBERS_PER_LIST).flat_map(build_group).collect()
}

pub fn to_yaml(value: &impl serde::Serialize) -> String {
    serde_yaml::to_string(value).unwrap()
}

pub fn generate_yaml_resource_list(count: usize) -> String {
    format!("{RESOURCE_LIST_HEADER}{}", to_yaml(&build_mixed_items(count)))
}

fn build_resource_list(count: usize) -> Value {
    json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": build_mixed_items(count)})
}

pub fn generate_json_resource_list(count: usize) -> String {
    format!("{:#}", build_resource_list(count))
}

pub fn generate_compact_json_resource_list(count: usize) -> String {
    build_resource_list(count).to_string()
}

pub fn generate_stream(count: usize) -> String {
    build_mixed_items(count).iter().map(|item| format!("---\n{}", to_yaml(item))).collect()
}

pub fn generate_single_list(count: usize) -> String {
    format!("{LIST_HEADER}{}", to_yaml(&(0..count).map(build_deployment).collect::<Vec<_>>()))
}

/// Returns a ResourceList with kpt's annotations, for files of 100 documents each.
pub fn generate_kpt_resource_list(count: usize) -> String {
    let mut items = build_mixed_items(count);
    for (index, item) in items.iter_mut().enumerate() {
        let annotations = &mut item["metadata"]["annotations"];
        for prefix in ["", "internal."] {
            annotations[format!("{prefix}config.kubernetes.io/path")] =
                json!(format!("file-{}.yaml", index / 100));
            annotations[format!("{prefix}config.kubernetes.io/index")] =
                json!((index % 100).to_string());
        }
        annotations["internal.config.kubernetes.io/seqindent"] = json!("compact");
        annotations["internal.config.kubernetes.io/id"] = json!(index.to_string());
    }
    format!("{RESOURCE_LIST_HEADER}{}", to_yaml(&items))
}

/// Returns `header`, followed by the output of `format_item` for each index below `count`.
fn concatenate_items(header: &str, count: usize, format_item: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(format_item)).collect()
}

pub fn generate_small_member_list(count: usize) -> String {
    let format_member = |index| {
        format!(
            "  - metadata:\n      name: map-{index}\n      namespace: shop\n    data:\n      key: value-{index}\n"
        )
    };
    concatenate_items(
        &format!("{RESOURCE_LIST_HEADER}- apiVersion: v1\n  kind: ConfigMapList\n  items:\n"),
        count,
        format_member,
    )
}

/// Returns a `List` of `count` ConfigMaps, each with a block scalar of about 1 MB.
pub fn generate_block_scalars(count: usize) -> String {
    let text = "      {\"panel\": \"requests per second\", \"width\": 24}\n".repeat(20_000);
    let format_member = |index| {
        format!(
            "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {{name: map-{index}}}\n  data:\n    text: |\n{text}"
        )
    };
    concatenate_items(LIST_HEADER, count, format_member)
}

/// Returns a `List` in which each member has an alias to an anchor in the previous member.
pub fn generate_anchor_chain(count: usize) -> String {
    let first_member = "- &base {apiVersion: v1, kind: ConfigMap, metadata: {name: base, labels: &labels0 {app: a}}}\n";
    let format_member = |index: usize| {
        let next_index = index + 1;
        format!(
            "- <<: *base\n  metadata:\n    name: map-{index}\n    labels: &labels{next_index}\n      app: app-{index}\n  data: *labels{index}\n"
        )
    };
    concatenate_items(&format!("{LIST_HEADER}{first_member}"), count, format_member)
}

/// Returns `count` CRDs whose `listKind` does not end in `List`, each with a list of that kind.
pub fn generate_crds(count: usize) -> String {
    let format_list_and_crd = |index| {
        format!(
            "---\napiVersion: example.com/v1\nkind: Things{index}\nitems:\n- metadata: {{name: a}}\n\
             ---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
             metadata: {{name: things{index}.example.com}}\n\
             spec:\n  group: example.com\n  names: {{kind: Thing{index}, listKind: Things{index}}}\n"
        )
    };
    concatenate_items("", count, format_list_and_crd)
}
