//! Tests the printed patch `target` on generated trees with several levels of renames. Set
//! `UNLIST_SEEDS` to run more than the default number of seeds.

use fastrand::Rng;

use super::case::{Tool, assert_same_resources};
use crate::kustomize::EXEC_TRANSFORMER;
use crate::support::TestDirectory;

/// With the prefixes and suffixes in `generate_renames`, the new name of one resource often equals
/// the original name of another.
const NAMES: [&str; 5] = ["a", "a", "p-a", "a-s", "a.s"];
const NAMESPACES: [&str; 4] = ["", "", "one", "two"];
const GROUPS: [&str; 4] = ["e.io", "e.io", "e.io", "f.io"];

/// Placeholders for the patch's kind and its `target` line, which `write_tree` replaces.
const PATCH_KIND: &str = "PATCH_KIND";
const TARGET_LINE: &str = "TARGET_LINE";

#[derive(Clone, Debug)]
struct Resource {
    group: &'static str,
    /// The current and previous names and namespaces. They are used only to generate a patch that
    /// may match.
    ids: Vec<(String, &'static str)>,
}

#[derive(Debug)]
struct TreeGenerator {
    rng: Rng,
    /// The files, in the format of `TestDirectory::from_tree`.
    tree: String,
    directory_count: usize,
    /// The finished bases, which a later kustomization may list again.
    bases: Vec<(String, Vec<Resource>)>,
    has_patch: bool,
}

impl TreeGenerator {
    fn generate_tree(seed: u64) -> String {
        let (tree, bases) = Default::default();
        let mut generator =
            Self { rng: Rng::with_seed(seed), tree, directory_count: 0, bases, has_patch: false };
        generator.add_kustomization("app", 3, "Kustomization", &mut Vec::new());
        generator.tree
    }

    fn choose_value<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.rng.usize(..values.len())]
    }

    fn allocate_directory_name(&mut self) -> String {
        self.directory_count += 1;
        format!("d{}", self.directory_count)
    }

    /// Adds a random kustomization in the directory `name`, and appends its resources to
    /// `resources`. On entry, `resources` has the parent's resources if `kind` is `Component`, and
    /// is otherwise empty.
    fn add_kustomization(
        &mut self,
        name: &str,
        depth: u32,
        kind: &str,
        resources: &mut Vec<Resource>,
    ) {
        let mut entries = Vec::new();
        if resources.is_empty() && depth == 0 || self.rng.u32(..4) == 0 {
            resources.push(self.add_resource(name));
            entries.push("r.yaml".to_owned());
        }
        let base_count = if depth == 0 { 0 } else { self.choose_value(&[1, 1, 2]) };
        for _ in 0..base_count {
            let (base, base_resources) = self.add_base(depth - 1);
            resources.extend(base_resources);
            entries.push(format!("../{base}"));
        }
        let mut text = format!("kind: {kind}\nresources: [{}]\n", entries.join(", "));
        if depth > 0 && self.rng.u32(..4) == 0 {
            let component = self.allocate_directory_name();
            self.add_kustomization(&component, 0, "Component", resources);
            text += &format!("components: [../{component}]\n");
        }
        let is_root = name == "app";
        let adds_patch = !self.has_patch && (is_root || self.rng.u32(..6) == 0);
        let is_after_renames = adds_patch && self.rng.u32(..3) == 0;
        if adds_patch && !is_after_renames {
            self.add_patch(name, resources);
            text += &format!("patches:\n- path: p.yaml\n  {TARGET_LINE}\n");
        }
        text += &self.generate_renames(resources);
        let mut transformers = Vec::from_iter(is_root.then_some("unlist.yaml"));
        if is_after_renames {
            self.add_patch(name, resources);
            self.tree += &format!(
                "\n== {name}/config.yaml\napiVersion: builtin\nkind: PatchTransformer\n\
                 metadata: {{name: patch}}\npath: p.yaml\n{TARGET_LINE}"
            );
            transformers.insert(0, "config.yaml");
        }
        text += &format!("transformers: [{}]", transformers.join(", "));
        self.tree += &format!("\n== {name}/kustomization.yaml\n{text}");
    }

    fn add_base(&mut self, depth: u32) -> (String, Vec<Resource>) {
        if !self.bases.is_empty() && self.rng.u32(..5) == 0 {
            return self.bases[self.rng.usize(..self.bases.len())].clone();
        }
        let (name, mut resources) = (self.allocate_directory_name(), Vec::new());
        self.add_kustomization(&name, depth, "Kustomization", &mut resources);
        self.bases.push((name.clone(), resources.clone()));
        (name, resources)
    }

    fn add_resource(&mut self, directory: &str) -> Resource {
        let (group, name, namespace) =
            (self.choose_value(&GROUPS), self.choose_value(&NAMES), self.choose_value(&NAMESPACES));
        let header = format_header(group, "AccessControlList", name, namespace);
        self.tree += &format!("\n== {directory}/r.yaml\n{header}\nspec: {{origin: {directory}}}");
        Resource { group, ids: vec![(name.into(), namespace)] }
    }

    fn add_patch(&mut self, directory: &str, resources: &[Resource]) {
        let Resource { group, ids } = &resources[self.rng.usize(..resources.len())];
        let (name, namespace) = &ids[self.rng.usize(..ids.len())];
        let header = format_header(group, PATCH_KIND, name, namespace);
        self.tree += &format!("\n== {directory}/p.yaml\n{header}\nspec: {{patched: true}}");
        self.has_patch = true;
    }

    /// Returns the fields of a kustomization that rename `resources`.
    fn generate_renames(&mut self, resources: &mut [Resource]) -> String {
        let namespace = self.choose_value(&["", "", "one", "two", "three"]);
        let (prefix, suffix) =
            (self.choose_value(&["", "p-", "q-"]), self.choose_value(&["", "", "-s"]));
        for Resource { ids, .. } in resources {
            let (name, old_namespace) = ids.last().unwrap().clone();
            let namespace = if namespace.is_empty() { old_namespace } else { namespace };
            let names =
                [name.clone(), format!("{prefix}{name}"), format!("{prefix}{name}{suffix}")];
            ids.extend(names.map(|name| (name, namespace)));
        }
        format!("namespace: '{namespace}'\nnamePrefix: '{prefix}'\nnameSuffix: '{suffix}'\n")
    }
}

fn format_header(group: &str, kind: &str, name: &str, namespace: &str) -> String {
    let namespace =
        if namespace.is_empty() { String::new() } else { format!(", namespace: {namespace}") };
    format!("apiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: {name}{namespace}}}")
}

fn write_tree(tree: &str, patch_kind: &str, target: &str, transformer: &str) -> TestDirectory {
    let directory = TestDirectory::from_tree(
        &tree.replace(PATCH_KIND, patch_kind).replace(TARGET_LINE, target),
    );
    directory.write_file("app/unlist.yaml", transformer);
    directory
}

/// The control is the original tree under a kustomize that drops neither patch nor resource.
#[test]
pub fn target_selects_the_same_resource_as_the_patch() {
    let seed_count = std::env::var("UNLIST_SEEDS").map_or(30, |count| count.parse().unwrap());
    let (old_tool, new_tool) = (Tool::new_kustomize("5.4.3"), Tool::new_kustomize("5.8.1"));
    let (mut valid_count, mut target_count) = (0, 0);
    for seed in 0..seed_count {
        let tree = TreeGenerator::generate_tree(seed);
        let original = write_tree(&tree, "AccessControlList", "", "");
        let control = new_tool.run_build(&original);
        // Skip an invalid tree: two resources may have the same ID, or the patch may match both.
        if control.code != Some(0) {
            continue;
        }
        valid_count += 1;
        println!("seed {seed}:{tree}");
        let findings = original.run_unlist(&["--check", "--kustomize", "5.4.3", "app"]).stdout;
        let targets: Vec<_> = findings.lines().filter(|line| line.starts_with("target:")).collect();
        let [target] = targets[..] else {
            assert!(targets.is_empty() && findings.contains("write a `target`"), "{findings}");
            continue;
        };
        target_count += 1;
        let fixed = write_tree(&tree, "any", target, EXEC_TRANSFORMER);
        for tool in [&old_tool, &new_tool] {
            assert_same_resources(&tool.run_build(&fixed).assert_success(), &control);
        }
    }
    println!("{seed_count} seeds, {valid_count} valid trees, {target_count} targets");
    assert!(valid_count >= seed_count / 3 && target_count >= valid_count * 9 / 10);
}
