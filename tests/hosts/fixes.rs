//! Applies each kind of fix as it is printed, then compares the real tool's output with a control
//! build.

mod case;
mod functions;
mod generated_targets;
mod gitops;
mod helm;
mod inputs;
mod lists;
mod patches;
mod recovery;
mod second_build;
mod without_plugins;

#[path = "../../src/fix/kinds.rs"]
#[expect(dead_code, reason = "only the names of the variants are needed")]
mod kinds;

use kinds::Fix;

/// Returns the test that applies `fix`. The match is exhaustive, so a new variant of `Fix` does not
/// compile without a test.
#[expect(dead_code, reason = "the compiler checks the match, and the test harness runs the tests")]
fn get_test(fix: &Fix) -> fn() {
    match fix {
        Fix::Upgrade { .. } => recovery::newer_kustomize_runs_the_transformer,
        Fix::UpgradeOr { .. } => recovery::newer_kustomize_keeps_the_resource,
        Fix::AddTransformer { .. } => recovery::transformer_recovers_the_resource,
        Fix::IsolateFunction { .. } => recovery::function_edits_the_resource_after_the_build,
        Fix::RecoverInBase => recovery::base_recovers_the_source_of_a_replacement,
        Fix::RecoverBeforeRemoteStep => recovery::base_recovers_before_a_remote_component,
        Fix::MoveTransformerToParent => recovery::transformer_moves_out_of_a_component,
        Fix::MoveToFiles { .. } => recovery::transformer_loads_a_resource_with_items,
        Fix::RemoveDuplicateEntry => recovery::duplicate_resources_entry_is_removed,
        Fix::ListUnderTransformers { .. } => recovery::transformer_moves_out_of_validators,
        Fix::RestoreTransformerSteps => recovery::completed_transformer_file_keeps_its_settings,
        Fix::CorrectTransformerConfig => recovery::corrected_setting_is_accepted,
        Fix::MountDirectory { .. } => recovery::directory_mount_enables_recovery_in_a_container,
        Fix::MountRepository { .. } => recovery::repository_mount_enables_recovery_in_a_container,

        Fix::RecoverInBaseOrUseExec => second_build::container_avoids_a_version_dependent_step,
        Fix::RecoverInBaseOrOverlay => second_build::overlay_with_openapi_recovers_for_its_base,
        Fix::SplitTransformersEntry => {
            second_build::shared_config_moves_to_a_separate_transformers_entry
        }
        Fix::CorrectFailedStep => second_build::failed_step_is_corrected,
        Fix::SetTemporaryDirectory => second_build::writable_tmpdir_allows_recovery,
        Fix::InstallKustomize => second_build::kustomize_on_path_replaces_an_unknown_parent_process,

        Fix::HideKind { .. } => without_plugins::one_directory_restores_forty_resources,
        Fix::RestoreKind(_) => without_plugins::kind_is_restored_before_a_component,
        Fix::RemoveKindSuffix => without_plugins::plain_directory_needs_no_kind_suffix,

        Fix::KeepPatchTarget(_) => patches::patch_keeps_its_target,
        Fix::AddPatchTarget { .. } => {
            generated_targets::target_selects_the_same_resource_as_the_patch
        }
        Fix::WritePatchTarget { .. } => patches::target_for_a_remote_base_is_written_by_the_user,

        Fix::UseContainerTransformer => functions::kubectl_runs_the_transformer_as_a_container,
        Fix::UseExecTransformer => functions::argo_cd_runs_the_transformer_as_an_exec_function,
        Fix::RemoveTransformer => functions::flux_keeps_the_resources_without_the_transformer,
        Fix::UseContainerFunction => functions::kubectl_runs_a_function_as_a_container,
        Fix::UseExecFunction => functions::argo_cd_runs_a_function_as_an_executable,
        Fix::ReplaceGenerator => functions::encrypted_file_replaces_a_secret_generator_under_flux,
        Fix::ReplaceFunction => functions::patch_replaces_a_function_under_flux,
        Fix::MoveValidatorToCi => functions::flux_builds_without_a_validator,
        Fix::RenameFunctionConfig => functions::function_runs_with_another_config_kind,

        Fix::SplitInPlace { .. } => lists::list_is_split_in_place,
        Fix::SplitToDirectory { .. } => lists::json_list_is_replaced_with_files,
        Fix::SplitStream => lists::rendered_chart_is_split_in_a_pipe,
        Fix::SplitEncryptedList => lists::encrypted_list_stays_encrypted,
        Fix::NameMembers => lists::nameless_member_is_named_before_the_split,
        Fix::AddItemsOrKeep { .. } => lists::list_with_content_is_kept_as_a_resource,
        Fix::DeleteEmptyItems => lists::empty_items_key_is_deleted,
        Fix::RenameItemsField { .. } => lists::items_field_is_renamed_or_split,

        Fix::SetName => inputs::resource_is_recovered_after_its_name_is_set,
        Fix::MakeMapping { .. } => inputs::annotations_become_a_mapping,
        Fix::SaveAsYamlStream => inputs::json_objects_become_a_yaml_stream,
        Fix::SaveAsUtf8 => inputs::utf16_file_is_saved_as_utf8,
        Fix::SaveWithLineFeeds => inputs::carriage_returns_become_line_feeds,
        Fix::ExcludePath { .. } => inputs::generated_files_are_excluded,
        Fix::LocalizeRemote => inputs::remote_base_is_localized,
        Fix::CopyResourceToFile => inputs::generated_resource_is_copied_without_the_secret,

        Fix::CheckChart { .. } => helm::chart_of_a_helm_release_is_checked,
        Fix::CheckRenderedChart => helm::local_chart_of_an_application_is_checked,
        Fix::CheckRepositoryRoot { .. } => gitops::check_of_the_root_finds_a_templated_path,
        Fix::CheckOtherSource => gitops::check_of_another_source_finds_its_resource,
        Fix::CheckWithKustomizeVersion => gitops::check_accepts_the_version_of_a_named_kustomize,
        Fix::UsePipeOr(_) => helm::pipe_keeps_a_block_scalar,
        Fix::MoveKindBelowScalar => helm::kind_line_below_a_block_scalar_keeps_its_line_break,
        Fix::UseLiteralScalar => helm::literal_scalar_keeps_the_value_of_a_folded_one,
        Fix::CheckOutputDirectory => helm::output_directory_preserves_the_end_of_the_last_document,
        Fix::AnnotateMembers => helm::list_annotation_is_copied_to_members,
        Fix::RemoveHookAnnotation => helm::member_without_hook_annotation_is_an_ordinary_resource,
    }
}
