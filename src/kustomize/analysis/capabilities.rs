//! Which parts of a build one invocation of unlist can read and replay.

use std::path::Path;

use super::{AnalysisOptions, InvocationContext, ObjectCategory, Outcome, Prediction};
use crate::kustomize::model::{
    EntryContent, Loader, NodeRef, ResolveError, ResourceEntry, Runtime,
};

#[derive(Debug)]
pub(super) struct InvocationCapabilities<'r, 't> {
    /// The loader that the invocation infers for the kustomize that started it.
    pub loader: Loader,
    pub renders_charts: bool,
    /// Whether the second build can replay every input and step before the invocation.
    pub can_replay_all_steps: bool,
    /// The first entry of the build that is not mounted in the invocation's container.
    pub unmounted_entry: Option<&'t NodeRef>,
    /// The directory that a container would mount. Set only for a container under `--check`: during
    /// recovery, no file outside the mount root has been read.
    mount_root: Option<&'r Path>,
}

impl<'r, 't: 'r> InvocationCapabilities<'r, 't> {
    /// Determines the capabilities of the invocation at `context`. `predictions` is the state of
    /// the build immediately before the invocation.
    pub fn new(
        context: InvocationContext<'t>,
        predictions: &[Prediction],
        options: &AnalysisOptions<'r, 't>,
    ) -> Self {
        let runtime = context.step().runtime();
        let (mut loader, mut mount_root) = (options.loader, None);
        // Under `--check`, emulate the container: restrict reads to the mount root, and infer the
        // loader version from the input.
        if runtime == Some(Runtime::Container) && options.mode.emulates_invocations() {
            let directory = context.kustomization.directory.as_path();
            mount_root = Some(
                options.mount_root.filter(|root| directory.starts_with(root)).unwrap_or(directory),
            );
            let kept_resources = predictions.iter().filter(|prediction| {
                matches!(
                    (prediction.category, &prediction.outcome),
                    (ObjectCategory::Resource(_), Outcome::Kept)
                )
            });
            if context
                .infer_loader(kept_resources.map(|prediction| &prediction.object))
                .drops_list_suffix()
            {
                loader = Loader::Old;
            }
        }
        let renders_charts =
            options.renders_charts && runtime == Some(Runtime::Exec) && loader.drops_list_suffix();
        let unmounted_entry = find_unmounted_entry(context, mount_root);
        let can_replay_all_steps = unmounted_entry.is_none()
            && context.find_omitted_input(predictions, renders_charts).is_none();
        Self { loader, renders_charts, can_replay_all_steps, unmounted_entry, mount_root }
    }

    pub fn can_read(&self, path: &Path) -> bool {
        is_mounted(self.mount_root, path)
    }
}

/// Whether `path` is inside `mount_root`. A `mount_root` of `None` means no restriction.
fn is_mounted(mount_root: Option<&Path>, path: &Path) -> bool {
    mount_root.is_none_or(|mount_root| path.starts_with(mount_root))
}

fn find_unmounted_entry<'t>(
    context: InvocationContext<'t>,
    mount_root: Option<&Path>,
) -> Option<&'t NodeRef> {
    let is_unmounted = |entry: &&ResourceEntry| match &entry.content {
        EntryContent::Unresolved(error) => *error == ResolveError::NotMounted,
        EntryContent::File(file) => !is_mounted(mount_root, &file.path),
        EntryContent::Directory(kustomization) => !is_mounted(mount_root, &kustomization.directory),
        EntryContent::Unparsed => false,
    };
    let tree = context.kustomization.collect_tree();
    let mut entries = tree.into_iter().flat_map(|kustomization| kustomization.iter_entries());
    entries.find(is_unmounted).map(|entry| &entry.node)
}
