//! Formats the messages of the findings about items.

use std::fmt::Write;

use super::Subject;
use crate::classify::{
    Disposition, DroppedField, Duplicate, Item, ListRule, Problem, ResourceRule,
    find_dropped_fields,
};
use crate::krm::{KindPattern, ListLikeness, Object};
use crate::limits;
use crate::output::DisplayName;
use crate::parser::{Field, Node, NodeId, NodeType};

/// Returns the value for `keep` or `split` that matches `object`, such as
/// `AccessControlList.example.com`, or `None` if no valid value matches its kind. A valid value
/// contains no shell metacharacter.
pub fn format_kind_pattern(object: &Object) -> Option<String> {
    let (group, kind) = (object.group(), object.kind?);
    let text = if group.is_empty() { kind.into() } else { format!("{kind}.{group}") };
    let pattern = text.parse::<KindPattern>().ok()?;
    // After `--keep` or `--split`, a value with a leading `-` would be parsed as a flag.
    let is_usable = pattern.matches(group, kind) && kind.starts_with(char::is_alphabetic);
    is_usable.then(|| pattern.to_string())
}

/// Returns the field path from the top-level item to `item`, such as `items[2].items[0]`. The path
/// is empty if `item` is a top-level item.
pub(super) fn format_member_path(item: Item) -> String {
    let segments: Vec<_> = item
        .iter_ancestors()
        .filter(Item::is_member)
        .map(|member| format!("items[{}]", member.position()))
        .collect();
    segments.into_iter().rev().collect::<Vec<_>>().join(".")
}

/// Returns the field path of `problem` within `item`, and the node whose position is reported. The
/// path is empty if `problem` applies to the whole item.
pub(super) fn locate_problem(item: Item<'_>, problem: Problem) -> (&'static str, Node<'_>) {
    match problem {
        Problem::DuplicateKey { field, value } => {
            (get_duplicate_key_path(item, field, value), item.plan.source.get_node(value))
        }
        Problem::ItemsNotSequence | Problem::ItemsMissing => ("items", item.node()),
        Problem::PartialPage => ("metadata.continue", item.node()),
        _ => ("", item.node()),
    }
}

/// Whether `value` belongs to a duplicate `field` key at the top level of `item`.
fn is_top_level_key(item: Item, field: Field, value: NodeId) -> bool {
    item.node().find_duplicate_key(&[field]).is_some_and(|entry| entry.value.id == value)
}

fn get_duplicate_key_path(item: Item, field: Field, value: NodeId) -> &'static str {
    match field {
        _ if is_top_level_key(item, field, value) => field.name(),
        Field::Name => "metadata.name",
        Field::GenerateName => "metadata.generateName",
        Field::Annotations => "metadata.annotations",
        _ => "spec",
    }
}

fn explain_resource_rule(object: &Object, rule: ResourceRule) -> &'static str {
    match rule {
        ResourceRule::Encrypted => "it is encrypted with sops",
        ResourceRule::HelmHook => {
            "one of its `items` has a Helm annotation, such as helm.sh/hook, which would take \
             effect under Helm 4 if the list were split"
        }
        ResourceRule::FunctionInput => "it is the input or output of a KRM function",
        ResourceRule::Configured => "the `keep` setting names its kind",
        ResourceRule::DefinedByCrd => "a CustomResourceDefinition in the input defines its kind",
        ResourceRule::NoListSuffix if object.kind.is_none() => "it has no kind",
        ResourceRule::NoListSuffix => "its kind does not end in List",
        ResourceRule::HasBody => "it has `spec`, `status` or `data`, unlike a list",
        ResourceRule::NoItems => "it has no `items`",
        ResourceRule::ItemsNotSequence => "its `items` is not a sequence",
        ResourceRule::ItemsAreData => "its `items` are plain data, with no kind or metadata",
        ResourceRule::Ambiguous => "it has a name, and its `items` do not show that it is a list",
    }
}

fn explain_list_rule(rule: ListRule) -> &'static str {
    match rule {
        ListRule::Configured => "the `split` setting names its kind",
        ListRule::DefinedByCrd => {
            "a CustomResourceDefinition in the input declares its kind as a list kind"
        }
        ListRule::CoreList => "its type is v1 List",
        ListRule::Bare => "its kind ends in List and it has no name or content",
        ListRule::Nameless => "its kind ends in List and it has no name",
        ListRule::BuiltInGroup => "its kind ends in List and its API group is built in",
        ListRule::MembersMatch => "each member has the list's kind without the List suffix",
    }
}

pub(super) fn format_kept(object: &Object, rule: ResourceRule) -> String {
    format!(
        "{} is kept as a resource because {}",
        Subject::from_object(object),
        explain_resource_rule(object, rule)
    )
}

pub(super) fn format_kept_with_items(object: &Object, rule: ResourceRule) -> String {
    let mut message = format_kept(object, rule);
    match rule {
        ResourceRule::Encrypted => return message + ". To split it, decrypt it first",
        ResourceRule::HelmHook => {
            return message
                + ". To split the list, remove that annotation, or move that item to a separate \
                    YAML document";
        }
        ResourceRule::FunctionInput => {
            return message + ". To split it as a list, pass --split ResourceList";
        }
        _ => {}
    }
    if matches!(rule, ResourceRule::Ambiguous | ResourceRule::ItemsAreData)
        && let Some(kind) = format_kind_pattern(object)
    {
        message += &format!(
            ". To classify this kind explicitly, set `keep: [{kind}]` for a resource or \
             `split: [{kind}]` for a list (flags: --keep, --split)"
        );
    }
    message
        + ". Note that kubectl, Argo CD and Flux treat any object with top-level `items` as a list"
}

pub(super) fn format_extracted(member: Item, object: &Object, rule: ListRule) -> String {
    let list = member.list();
    let list = Subject {
        kind: list.and_then(|list| list.kind),
        name: list.and_then(|list| list.name),
        ..Subject::default()
    };
    let mut message = String::with_capacity(176);
    // Writing to a string cannot fail.
    let _ = write!(
        message,
        "{} is extracted from items[{}] of {list}, which is a list because {}",
        Subject::from_object(object),
        member.position(),
        explain_list_rule(rule),
    );
    if let (Disposition::Kept(rule), ListLikeness::Kind) =
        (member.disposition(), member.list_likeness())
    {
        message += ". The member is kept as a resource because ";
        message += explain_resource_rule(object, rule);
    }
    message
}

pub(super) fn format_removed(list: Item, rule: ListRule) -> String {
    format!(
        "{} has no members and is removed. It is a list because {}",
        Subject::from_object(&list.object()),
        explain_list_rule(rule)
    )
}

pub(super) fn format_duplicate(Duplicate { item, first }: &Duplicate) -> String {
    format!(
        "{} is a duplicate resource, first defined at {}. A cluster would keep only one of the \
         definitions; remove or rename one",
        Subject::from_object(&item.object()),
        first.node().to_position(),
    )
}

/// Returns the message for `problem` in `item`. `omitted_count` is the number of similar problems
/// in the same top-level item that are not reported.
pub(super) fn format_problem(item: Item, problem: Problem, omitted_count: usize) -> String {
    let (object, top_level_subject) =
        (item.object(), Subject::from_object(&item.find_top_level_item().object()));
    let subject = match item.is_member() {
        true => format!("{} of {top_level_subject}", format_member_path(item)),
        false => top_level_subject.to_string(),
    };
    let format_keep_hint = || {
        format_kind_pattern(&object).map_or_default(|kind| {
            format!(", or set `keep: [{kind}]` to keep the object as a resource")
        })
    };
    let message = match problem {
        Problem::TooLarge => {
            format!(
                "{subject} cannot be split: the fields that its members inherit would total {}",
                limits::EXPANSION_LIMIT_MESSAGE
            )
        }
        Problem::Truncated => format!(
            "{subject} has `items` like a list, but no `kind: List`. kubectl prints `kind` after \
             `items`, so the input is probably truncated; export the resources again"
        ),
        Problem::NullMember => format!("{subject} is null and is skipped"),
        Problem::PartialPage => format!(
            "{subject} has `metadata.continue`, so it is only one page of a paginated API \
             response; fetch the remaining pages too"
        ),
        Problem::ListFieldsDropped => {
            format!(
                "{subject} is split, and its members do not inherit its {}",
                format_dropped_fields(&object)
            )
        }
        Problem::UntypedDocument => format!(
            "{subject} has resources under `items` but neither `apiVersion` nor `kind`, so it is \
             not split; to split it, add `apiVersion: v1` and `kind: List`"
        ),
        Problem::ListWithoutApiVersion => format!(
            "{subject} has no `apiVersion` for its members to inherit; add `apiVersion` to the \
             list{}",
            suggest_snake_case_fix(&object)
        ),
        Problem::MemberNotMapping => {
            format!(
                "{subject} is {}, but a list member must be a mapping; replace it with a resource, \
                 or remove it",
                describe_node_type(object.node)
            )
        }
        Problem::MemberUntyped => {
            let is_scalar_or_absent =
                |field| !object.node.get(field).is_some_and(Node::is_collection);
            let missing_fields = match (
                object.api_version.is_some() && is_scalar_or_absent(Field::ApiVersion),
                object.kind.is_some() && is_scalar_or_absent(Field::Kind),
            ) {
                (true, _) => "a `kind`",
                (_, true) => "an `apiVersion`",
                _ => "an `apiVersion` and a `kind`",
            };
            format!(
                "{subject} has no resource type, and the type cannot be inferred from its list; \
                 give the member {missing_fields}{}",
                suggest_snake_case_fix(&object)
            )
        }
        Problem::CannotAnnotate(field) => {
            format!(
                "{subject} cannot inherit its list's annotations, because its `{}` is not a \
                 mapping; make that field a mapping",
                field.name()
            )
        }
        Problem::ItemsNotSequence => {
            let items = object.items().map(describe_node_type).unwrap_or_default();
            format!(
                "{subject} is a list, but its `items` is {items}; make `items` a sequence{}",
                format_keep_hint()
            )
        }
        Problem::ItemsMissing => format!(
            "{subject} is a list that has other fields but no `items`, so splitting it would lose \
             those fields; put the members under `items`{}",
            format_keep_hint()
        ),
        Problem::DuplicateKey { field, value } => {
            let (key, line) = (field.name(), item.plan.source.get_node(value).find_line_number());
            format!(
                "{subject} has a duplicate key `{key}` on line {line}; {}",
                suggest_duplicate_key_fix(item, field, value)
            )
        }
    };
    if omitted_count == 0 {
        message
    } else {
        format!("{message}. Similar problems not shown: {omitted_count}")
    }
}

/// Returns a hint to append to a message if `object` has an `api_version` key, and otherwise an
/// empty string. The Python client's `to_dict()` writes every key in snake case, so renaming only
/// `api_version` is not sufficient.
fn suggest_snake_case_fix(object: &Object) -> &'static str {
    if object.node.get_by_name("api_version").is_none() {
        return "";
    }
    ". The object has `api_version`, but Kubernetes keys are in camel case; with the Python \
     client, use `sanitize_for_serialization()` instead of `to_dict()`"
}

/// Returns the fix for the duplicate key `field` in `item`. Two resources without a separator parse
/// as one mapping with duplicate top-level keys.
fn suggest_duplicate_key_fix(item: Item, field: Field, value: NodeId) -> &'static str {
    let may_be_two_resources =
        is_top_level_key(item, field, value) && item.node().node_type() == NodeType::BlockMapping;
    match (may_be_two_resources, item.plan.source.is_root(item.node().id)) {
        (true, true) => "if these are two resources, put a line with `---` between them",
        (true, false) => "if these are two resources, start the second with `- `",
        (false, _) => "merge the two entries into one",
    }
}

/// Returns the fields of `list` that its members do not inherit, joined with "or".
fn format_dropped_fields(list: &Object) -> String {
    let format_field = |DroppedField { key, names, .. }| {
        let names: Vec<_> = names.into_iter().map(|name| DisplayName(name).to_string()).collect();
        if names.is_empty() {
            format!("`{}`", DisplayName(key))
        } else {
            format!("{key} ({})", names.join(", "))
        }
    };
    find_dropped_fields(list).into_iter().map(format_field).collect::<Vec<_>>().join(" or ")
}

/// Returns the type of `node` for a message. The node's content is never included, because it may
/// be secret.
fn describe_node_type(node: Node) -> &'static str {
    match (node.is_sequence(), node.is_mapping()) {
        (true, _) => "a sequence",
        (_, true) => "a mapping",
        _ => "a scalar",
    }
}
