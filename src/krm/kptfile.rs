//! The effect of `kpt pkg update` on a package whose lists were split in place.

use crate::parser::{Field, Node};

/// The name of a kpt package's metadata file, and the `kind` of its document.
pub const KPTFILE: &str = "Kptfile";

/// The `upstream.updateStrategy` of a Kptfile, by its effect on a list that was split locally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateStrategy {
    /// `resource-merge`, the default, treats the list as deleted and silently ignores upstream
    /// changes to it. `fast-forward` fails on any local change. An unknown strategy also maps to
    /// this variant.
    KeepsLocalFile,
    /// The named strategy replaces the file with the upstream version.
    ReplacesLocalFile(&'static str),
}

impl UpdateStrategy {
    /// Returns `None` if `kptfile` has no `upstream`. Such a package is updated as a part of its
    /// parent package, if at all.
    pub fn from_kptfile(kptfile: Node) -> Option<Self> {
        let upstream =
            kptfile.get(Field::Upstream).filter(|node| node.is_non_empty_collection())?;
        let name = upstream.get_by_name("updateStrategy").and_then(Node::text);
        let replacing_strategy = ["force-delete-replace", "copy-merge"]
            .into_iter()
            .find(|strategy| name == Some(strategy));
        Some(replacing_strategy.map_or(Self::KeepsLocalFile, Self::ReplacesLocalFile))
    }
}
