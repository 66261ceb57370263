//! Warns about lists that come from a kpt package's upstream. The finding is not an error, because
//! a function cannot detect whether kpt writes its output in place.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::classify::{Disposition, Item, Plan};
use crate::krm::annotations::UPSTREAM_ID;
use crate::krm::{KPTFILE, UpdateStrategy};
use crate::report::{FileLocation, Finding, Reason, Severity, Subject};

/// Returns a warning for each top-level list in `plan` whose split would block upstream updates.
pub fn find_upstream_lists(plan: &Plan) -> Vec<Finding> {
    if plan.lists().iter().all(|list| list.file().is_none()) {
        return Vec::new();
    }
    let strategies: HashMap<_, _> =
        plan.iter_top_level_items().filter_map(read_package_strategy).collect();
    let create_warning = |list: Item| {
        let (file, object) = (list.find_file()?, list.object());
        let path = file.to_full_path();
        let blocks_updates = match path.ancestors().find_map(|directory| strategies.get(directory))
        {
            Some(UpdateStrategy::KeepsLocalFile) => true,
            Some(UpdateStrategy::ReplacesLocalFile(_)) => false,
            // The Kptfile is not in the input under a selector, or if it belongs to the parent of
            // the subpackage whose pipeline is running.
            None => object.get_annotation(UPSTREAM_ID).is_some(),
        };
        if !blocks_updates {
            return None;
        }
        let message = format!(
            "{} is in a kpt package with an upstream. If kpt writes the split list back to the \
             package, `kpt pkg update` will ignore upstream changes to the list's members. Run kpt \
             with --output, split the list upstream, or update with `--strategy \
             force-delete-replace`",
            Subject::from_object(&object)
        );
        let warning =
            Finding::new(Severity::Warning, Reason::KptUpstream, message).with_resource(&object);
        let location = FileLocation { path: file.path.into(), index: list.parse_explicit_index() };
        Some(Finding { file: Some(location), ..warning })
    };
    let lists = plan
        .iter_top_level_items()
        .filter(|item| matches!(item.disposition(), Disposition::Split(_)));
    lists.filter_map(create_warning).collect()
}

/// Returns the package's directory and update strategy, if `item` is a Kptfile with an upstream.
fn read_package_strategy(item: Item) -> Option<(PathBuf, UpdateStrategy)> {
    if item.object().kind != Some(KPTFILE) {
        return None;
    }
    let directory = item.find_file()?.to_full_path().parent()?.into();
    Some((directory, UpdateStrategy::from_kptfile(item.node())?))
}
