//! The kinds that CustomResourceDefinitions in the input declare.

use foldhash::HashMap;

use crate::krm::{Object, strip_list_suffix};
use crate::parser::{Field, Node};

/// The role that a CRD declares for a kind.
#[derive(Clone, Copy, Debug)]
pub enum CrdKind<'a> {
    Resource,
    /// A list whose members have the given kind.
    ListOf(&'a str),
}

#[derive(Debug, Default)]
pub struct CrdIndex<'a> {
    /// Maps each declared group and kind to whether its list kind is the default, which is the kind
    /// plus `List`.
    kinds: HashMap<(&'a str, &'a str), bool>,
    /// Maps each group and explicit `listKind` to the kind of the members.
    list_kinds: HashMap<(&'a str, &'a str), &'a str>,
}

impl<'a> CrdIndex<'a> {
    /// Indexes the CRDs among `nodes` and among their `items`, at any depth.
    pub fn from_nodes(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut crds = Self::default();
        nodes.for_each(|node| crds.collect_crds(node, None));
        crds
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// Returns the role of `kind` in `group`, or `None` if no CRD declares it. If one CRD's kind is
    /// another CRD's list kind, `Resource` takes precedence.
    pub fn get(&self, group: &'a str, kind: &'a str) -> Option<CrdKind<'a>> {
        if self.kinds.contains_key(&(group, kind)) {
            return Some(CrdKind::Resource);
        }
        let find_default_member_kind = || {
            strip_list_suffix(kind)
                .filter(|member_kind| self.kinds.get(&(group, member_kind)) == Some(&true))
        };
        self.list_kinds
            .get(&(group, kind))
            .copied()
            .or_else(find_default_member_kind)
            .map(CrdKind::ListOf)
    }

    /// Indexes `node` if it is a CRD, then recurses into its `items`. `list` is the enclosing list.
    fn collect_crds(&mut self, node: Node<'a>, list: Option<&Object<'a>>) {
        // Fast path for most objects. It reads only the node index, because the source text is
        // rarely in the CPU cache.
        let [spec, items] = node.get_fields([Field::Spec, Field::Items]);
        let spec = spec.filter(may_be_crd_spec);
        if spec.is_none() && items.is_none() {
            return;
        }
        let raw_object = Object::new(node);
        let object = list.map_or(raw_object, |list| {
            raw_object.with_default_type(list.api_version, list.infer_member_kind())
        });
        if let Some(spec) = spec
            && is_crd(&object)
            && let (Some(group), Some(names)) =
                (spec.get_text(Field::Group), spec.get(Field::Names))
            && let Some(kind) = names.get_text(Field::Kind)
        {
            let list_kind = names.get_text(Field::ListKind);
            *self.kinds.entry((group, kind)).or_default() |= list_kind.is_none();
            self.list_kinds.extend(list_kind.map(|list_kind| ((group, list_kind), kind)));
        }
        object.iter_members().for_each(|member| self.collect_crds(member, Some(&object)));
    }
}

/// Whether `spec` may belong to a CRD. The parser prunes a `spec` that has no `names` key, which
/// every CRD has.
pub(super) fn may_be_crd_spec(spec: &Node) -> bool {
    !spec.is_pruned()
}

pub(super) fn is_crd(object: &Object) -> bool {
    object.kind == Some("CustomResourceDefinition") && object.group() == "apiextensions.k8s.io"
}
