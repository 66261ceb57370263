//! Prints the tables of `docs/performance.md`. Requires `.ci/install-hosts --with-jaq`.

mod inputs;
mod measure;

use std::fs;
use std::path::{Path, PathBuf};

use measure::{BenchCommand, to_milliseconds};
use serde_json::Value;

const UNLIST: &str = env!("CARGO_BIN_EXE_unlist");
const NO_INPUT: &str = "/dev/null";
const YQ_SPLIT_FILTER: &str = r#".items |= [.[] | ((select(.kind == "List") | .items[]) // .)]"#;
const JQ_SPLIT_FILTER: &str = r#".items |= map(if .kind == "List" then .items[] else . end)"#;

type InputGenerator = fn(usize) -> String;

fn main() {
    let directory = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&directory).unwrap();
    compare_with_peers();
    measure_input_shapes();
    measure_file_modes();
    measure_directory_arguments();
    measure_check_findings();
    let write_recovery_fields = |count| format!("resources: [{}]", write_build_resources(count));
    measure_kustomize_build(
        "`kustomize build` that recovers 1 of 1,000 resources",
        &write_recovery_fields(1000),
    );
    measure_kustomize_build("The same, with 50 resources", &write_recovery_fields(50));
    write_chart(50);
    measure_kustomize_build("The same, with the 50 in a chart", "helmCharts: [{name: app}]");
    for count in [50, 200] {
        let distinct_kind_fields = write_bases(count, |index| format!("Kind{index}List"), "");
        measure_kustomize_build(
            &format!("{count} bases, each with a distinct kind"),
            &distinct_kind_fields,
        );
        let patched_fields = write_bases(count, |_| "DenyList".into(), "patch.yaml");
        measure_kustomize_build(
            &format!("{count} bases, each with a dropped patch"),
            &patched_fields,
        );
    }
}

fn get_program_path(package: &str, program: &str) -> PathBuf {
    let get_default_directory = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/hosts");
    std::env::var_os("UNLIST_HOSTS")
        .map_or_else(get_default_directory, Into::into)
        .join(package)
        .join("bin")
        .join(program)
}

fn build_unlist_command<'a>(arguments: &[&'a str], stdin: &'a str) -> BenchCommand<'a> {
    BenchCommand::new(Path::new(UNLIST), arguments, Path::new(stdin))
}

/// Writes `text` to the file `input`, and returns the size in bytes.
fn write_input(text: String) -> f64 {
    fs::write("input", &text).unwrap();
    text.len() as f64
}

fn compare_with_peers() {
    println!(
        "| 5,000 Deployments | Size | unlist | Peer | Peer's time | Ratio |\n|---|---|---|---|---|---|"
    );
    let (jaq, yq, jq) = (
        get_program_path("jaq-3.1", "jaq"),
        get_program_path("go-yq-4.53", "yq"),
        PathBuf::from("jq"),
    );
    let peers: [(&str, InputGenerator, &Path, &[&str]); 6] = [
        (
            "YAML",
            inputs::generate_yaml_resource_list,
            &jaq,
            &["--from", "yaml", "--to", "yaml", JQ_SPLIT_FILTER],
        ),
        ("YAML", inputs::generate_yaml_resource_list, &yq, &[YQ_SPLIT_FILTER]),
        ("JSON", inputs::generate_json_resource_list, &jaq, &[JQ_SPLIT_FILTER]),
        ("JSON", inputs::generate_json_resource_list, &jq, &[JQ_SPLIT_FILTER]),
        (
            "JSON on one line",
            inputs::generate_compact_json_resource_list,
            &jaq,
            &["--compact-output", JQ_SPLIT_FILTER],
        ),
        (
            "JSON on one line",
            inputs::generate_compact_json_resource_list,
            &jq,
            &["--compact-output", JQ_SPLIT_FILTER],
        ),
    ];
    for (name, generate, program, peer_arguments) in peers {
        let size_bytes = write_input(generate(5000));
        // Pass the input as a file, because jaq reads a file faster than stdin.
        let (unlist_command, peer_command) = (
            build_unlist_command(&["input"], NO_INPUT),
            BenchCommand::new(program, &[peer_arguments, &["input"]].concat(), Path::new(NO_INPUT)),
        );
        let read_items = |command: &BenchCommand| {
            serde_yaml::from_str::<Value>(&command.capture_stdout()).unwrap()["items"].take()
        };
        assert!(
            read_items(&unlist_command) == read_items(&peer_command),
            "unlist and the peer output different items"
        );
        let version =
            BenchCommand::new(program, &["--version"], Path::new(NO_INPUT)).capture_stdout();
        let version = version.split_whitespace().last().unwrap().trim_start_matches("jq-");
        let peer = format!("{} {version}", program.file_name().unwrap().display());
        let unlist_ms = unlist_command.measure_min_milliseconds(20);
        let peer_ms = peer_command.measure_min_milliseconds(if program == yq { 3 } else { 20 });
        println!(
            "| {name} | {:.1} MB | {unlist_ms:.0} ms | {peer} | {peer_ms:.0} ms | {:.1}x |",
            size_bytes / 1e6,
            peer_ms / unlist_ms
        );
    }
}

fn measure_input_shapes() {
    println!(
        "\n| Input | Size | Time | MB/s | On one core | Time ratio for 10x input | Memory / input size |\n|---|---|---|---|---|---|---|"
    );
    let shapes: [(&str, InputGenerator, usize); 10] = [
        ("ResourceList, YAML", inputs::generate_yaml_resource_list, 50_000),
        ("ResourceList, JSON", inputs::generate_json_resource_list, 20_000),
        ("ResourceList, JSON on one line", inputs::generate_compact_json_resource_list, 60_000),
        ("With kpt's annotations", inputs::generate_kpt_resource_list, 40_000),
        ("Stream", inputs::generate_stream, 50_000),
        ("One long `List`", inputs::generate_single_list, 50_000),
        ("One list of 500,000 small members", inputs::generate_small_member_list, 500_000),
        ("Megabyte block scalars", inputs::generate_block_scalars, 40),
        ("400,000 anchors", inputs::generate_anchor_chain, 400_000),
        ("200,000 CRDs", inputs::generate_crds, 200_000),
    ];
    for (name, generate, count) in shapes {
        let command = build_unlist_command(&[], "input");
        write_input(generate(count / 10));
        let tenth_size_ms = command.measure_min_milliseconds(5);
        let size_bytes = write_input(generate(count));
        let (full_size_ms, memory_bytes) =
            (command.measure_min_milliseconds(5), command.measure_peak_memory());
        let single_core_ms = BenchCommand::new(
            Path::new("taskset"),
            &["--cpu-list", "0", UNLIST],
            Path::new("input"),
        )
        .measure_min_milliseconds(3);
        let (megabytes, megabytes_per_second) = (size_bytes / 1e6, size_bytes / 1e3 / full_size_ms);
        println!(
            "| {name} | {megabytes:.0} MB | {full_size_ms:.0} ms | {megabytes_per_second:.0} | {single_core_ms:.0} ms | {:.1}x | {:.1}x |",
            full_size_ms / tenth_size_ms,
            memory_bytes / size_bytes
        );
    }
}

/// Writes each of `items` to a separate file in `directory`, and returns the file names.
fn write_files(directory: &str, items: &[Value]) -> Vec<String> {
    fs::create_dir_all(directory).unwrap();
    let write_file = |(index, item)| {
        fs::write(format!("{directory}/{index}.yaml"), inputs::to_yaml(item)).unwrap();
        format!("{index}.yaml")
    };
    items.iter().enumerate().map(write_file).collect()
}

fn measure_file_modes() {
    println!("\n| Run | Time | For comparison |\n|---|---|---|");
    write_input(inputs::generate_stream(1).split("---\n").take(2).collect());
    let cat_ms =
        BenchCommand::new(Path::new("cat"), &[], Path::new("input")).measure_min_milliseconds(300);
    println!(
        "| One small file | {:.1} ms | `cat`: {cat_ms:.1} ms |",
        build_unlist_command(&[], "input").measure_min_milliseconds(300)
    );

    let build_item = |index: usize| match index % 10 {
        0 => {
            serde_json::json!({"apiVersion": "v1", "kind": "List", "items": [inputs::build_deployment(index)]})
        }
        _ => inputs::build_deployment(index),
    };
    let items: Vec<_> = (0..5000).map(build_item).collect();
    write_files("many", &items);
    let build_shell_command =
        |script| BenchCommand::new(Path::new("sh"), &["-c", script], Path::new(NO_INPUT));
    let (print_ms, cat_ms) = (
        build_unlist_command(&["many"], NO_INPUT).measure_min_milliseconds(7),
        build_shell_command("cat many/*").measure_min_milliseconds(7),
    );
    println!("| 5,000 small files | {print_ms:.0} ms | `cat`: {cat_ms:.0} ms |");
    let check_ms = build_unlist_command(&["--check", "--kustomize", "5.8.1", "many"], NO_INPUT)
        .measure_min_milliseconds(7);
    println!("| The same, `--check` | {check_ms:.0} ms | |");
    let output_dir_ms = to_milliseconds(
        build_unlist_command(&["--output-dir", "out", "many"], NO_INPUT).measure_duration(),
    );
    println!(
        "| The same, `--output-dir` | {output_dir_ms:.0} ms | `cp -R`: {:.0} ms |",
        build_shell_command("cp -R many copy").measure_min_milliseconds(1)
    );
    let in_place_ms =
        to_milliseconds(build_unlist_command(&["--in-place", "many"], NO_INPUT).measure_duration());
    println!("| The same, `--in-place` on the 500 with a list | {in_place_ms:.0} ms | |");

    for (index, items) in items.chunks(10).enumerate() {
        let resources = write_files(&format!("tree/{index}/base"), items).join(", ");
        fs::write(
            format!("tree/{index}/base/kustomization.yaml"),
            format!("resources: [{resources}]"),
        )
        .unwrap();
        for overlay in ["dev", "prod"] {
            fs::create_dir(format!("tree/{index}/{overlay}")).unwrap();
            fs::write(
                format!("tree/{index}/{overlay}/kustomization.yaml"),
                format!("{{namespace: {overlay}, resources: [../base]}}"),
            )
            .unwrap();
        }
    }
    let check_ms = build_unlist_command(&["--check", "--kustomize", "5.8.1", "tree"], NO_INPUT)
        .measure_min_milliseconds(7);
    let print_ms = build_unlist_command(&["tree"], NO_INPUT).measure_min_milliseconds(7);
    println!(
        "| `--check` on the same in 1,500 kustomizations | {check_ms:.0} ms | printing them: {print_ms:.0} ms |"
    );
}

fn measure_directory_arguments() {
    let directories: Vec<_> = (0..2000).map(|index| format!("directories/{index}")).collect();
    for (index, directory) in directories.iter().enumerate() {
        write_files(directory, &[inputs::build_deployment(index)]);
    }
    let mut arguments: Vec<_> = directories.iter().map(String::as_str).collect();
    let without_exclude_ms = build_unlist_command(&arguments, NO_INPUT).measure_min_milliseconds(7);
    arguments.extend(["--exclude", "vendor"]);
    let with_exclude_ms = build_unlist_command(&arguments, NO_INPUT).measure_min_milliseconds(7);
    println!(
        "| 2,000 directory arguments and one `--exclude` | {with_exclude_ms:.0} ms | without it: {without_exclude_ms:.0} ms |"
    );
}

fn measure_check_findings() {
    for thousands in [3, 30] {
        let mut documents = Vec::new();
        for index in 0..thousands * 1000 {
            let mut resource = inputs::build_deployment(index);
            resource["apiVersion"] = "example.com/v1".into();
            resource["kind"] = "DenyList".into();
            documents.push(inputs::to_yaml(&resource));
        }
        fs::write("list-like.yaml", documents.join("---\n")).unwrap();
        // `--check` exits with status 1 on findings, so the script maps status 1 to success.
        let script = format!("{UNLIST} --check --flux 2.4.0 list-like.yaml; [ $? = 1 ]");
        let check_ms = BenchCommand::new(Path::new("sh"), &["-c", &script], Path::new(NO_INPUT))
            .measure_min_milliseconds(7);
        let print_ms =
            build_unlist_command(&["list-like.yaml"], NO_INPUT).measure_min_milliseconds(7);
        println!(
            "| `--check` with {thousands},000 findings | {check_ms:.0} ms | printing them: {print_ms:.0} ms |"
        );
    }
}

/// Returns `count` resources: Deployments, followed by one list-like resource.
fn build_items_with_list_like_resource(count: usize) -> Vec<Value> {
    let mut items: Vec<_> = (1..count).map(inputs::build_deployment).collect();
    items.push(serde_json::json!({"apiVersion": "example.com/v1", "kind": "DenyList", "metadata": {"name": "a"}}));
    items
}

/// Writes `count` resources to `build/`, and returns their file names, separated by commas.
fn write_build_resources(count: usize) -> String {
    write_files("build", &build_items_with_list_like_resource(count)).join(", ")
}

fn write_chart(count: usize) {
    write_files("build/charts/app/templates", &build_items_with_list_like_resource(count));
    fs::write("build/charts/app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
        .unwrap();
    fs::write("build/charts/app/values.yaml", "").unwrap();
}

/// Writes `count` bases, each with a Deployment and a list-like resource whose kind comes from
/// `get_kind`. `patches` is the content of each base's `patchesStrategicMerge` sequence. Returns
/// the `resources` field that lists the bases.
fn write_bases(count: usize, get_kind: fn(usize) -> String, patches: &str) -> String {
    for index in 0..count {
        let list_like_resource = serde_json::json!({
            "apiVersion": "example.com/v1", "kind": get_kind(index), "metadata": {"name": format!("a{index}")}
        });
        let (directory, items) =
            (format!("build/base{index}"), [inputs::build_deployment(index), list_like_resource]);
        let files = write_files(&directory, &items).join(", ");
        let kustomization = format!("{{resources: [{files}], patchesStrategicMerge: [{patches}]}}");
        fs::write(format!("{directory}/kustomization.yaml"), kustomization).unwrap();
        let patch = items.map(|item| inputs::to_yaml(&item)).join("---\n");
        fs::write(format!("{directory}/patch.yaml"), patch).unwrap();
    }
    let bases: Vec<_> = (0..count).map(|index| format!("base{index}")).collect();
    format!("resources: [{}]", bases.join(", "))
}

/// Prints the table row `name` with the duration of `kustomize build` under each transformer.
/// `fields` is the YAML of the kustomization fields that load the resources.
fn measure_kustomize_build(name: &str, fields: &str) {
    let transformer = include_str!("../../kustomization-examples/exec/unlist.yaml");
    let function_config = transformer.split("---").next().unwrap();
    fs::write("build/unlist.yaml", transformer.replace("path: unlist", &format!("path: {UNLIST}")))
        .unwrap();
    fs::write("build/cat.yaml", function_config.replace("path: unlist", "path: cat")).unwrap();
    let kustomize = get_program_path("kustomize-5.4.3", "kustomize");
    let helm_flag =
        format!("--helm-command={}", get_program_path("kubernetes-helm-3.15.1", "helm").display());
    let arguments =
        ["build", "--enable-alpha-plugins", "--enable-exec", "--enable-helm", &helm_flag, "build"];
    let [baseline_ms, cat_ms, unlist_ms] = ["", "cat.yaml", "unlist.yaml"].map(|transformers| {
        let kustomization = format!("namespace: prod\n{fields}\ntransformers: [{transformers}]");
        fs::write("build/kustomization.yaml", kustomization).unwrap();
        BenchCommand::new(&kustomize, &arguments, Path::new(NO_INPUT)).measure_min_milliseconds(3)
    });
    println!(
        "| {name} | {unlist_ms:.0} ms | no function: {baseline_ms:.0} ms; `cat` as the function: {cat_ms:.0} ms |"
    );
}
