//! Traces the writes to a replacement's source before and after the replacement reads it.
//!
//! The two builds can be compared only in their final states. An equal source there shows that both
//! builds read the same value, unless a step has overwritten or deleted the source after the read.

use super::step_filter::StepFilter;
use crate::kustomize::analysis::InvocationContext;
use crate::kustomize::model::{
    Action, EntryContent, Kustomization, ReplayPolicy, Selector, Stage, Step,
};

/// One execution of a replacement whose value may reach a recovered resource.
#[derive(Debug)]
pub struct SourceRead<'t> {
    pub source: &'t Selector,
    /// An earlier generator that the second build omits. Its output may have replaced the source.
    pub omitted_generator: Option<&'t Step>,
    pub component_order: ComponentOrder,
    /// Whether an earlier replacement may have written to the source.
    pub follows_replacement: bool,
    /// Whether a later patch, replacement, generator or transformer may write to the source.
    pub precedes_step: bool,
    /// Whether a later kustomization has a field such as `labels`, `images` or `namespace`.
    pub precedes_field_edits: bool,
}

/// How a read depends on whether components run after their parent's generators (from kustomize
/// 5.1) or before them (5.0).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentOrder {
    Irrelevant,
    /// The order decides whether a component edits the source.
    AffectsSource,
    /// The replacement is in a component, and the parent's generator merges or replaces the source.
    AffectsRead,
}

/// Returns the reads of the replacements that `step_filter` keeps, in execution order.
pub fn find_source_reads<'t>(
    context: InvocationContext<'t>,
    step_filter: &StepFilter<'t>,
    renders_charts: bool,
) -> Vec<SourceRead<'t>> {
    let states = vec![ResourceState::default(); step_filter.resources.all.len()];
    let mut tracer = Tracer {
        context,
        step_filter,
        renders_charts,
        reads: Vec::new(),
        states,
        reads_before_field_edits: 0,
    };
    tracer.visit_kustomization(context.kustomization, &mut Scope::default());

    let Tracer { mut reads, states, reads_before_field_edits, .. } = tracer;
    for (read_index, read) in reads.iter_mut().enumerate() {
        let mut source_indexes = step_filter.resources.select_indexes(read.source).into_iter();
        read.precedes_step =
            source_indexes.any(|index| read_index < states[index].reads_before_write);
        read.precedes_field_edits = read_index < reads_before_field_edits;
    }
    reads
}

/// The effects of the visited steps on one local resource.
#[derive(Clone, Debug, Default)]
struct ResourceState {
    /// The number of reads that precede the latest write to the resource.
    reads_before_write: usize,
    is_replacement_target: bool,
    /// Whether a generator writes the resource in a kustomization that has a component with edits.
    is_generated_beside_component: bool,
}

/// The state that a kustomization shares with its components. Each base has its own scope.
#[derive(Debug, Default)]
struct Scope<'t> {
    omitted_generator: Option<&'t Step>,
    /// The indexes of the local resources that a generator in a parent of the current component
    /// merges or replaces.
    merged_by_parents: Vec<usize>,
}

/// Visits the steps of a build in execution order and records the reads.
#[derive(Debug)]
struct Tracer<'s, 't> {
    context: InvocationContext<'t>,
    step_filter: &'s StepFilter<'t>,
    renders_charts: bool,
    reads: Vec<SourceRead<'t>>,
    /// Indexed like `step_filter.resources.all`.
    states: Vec<ResourceState>,
    /// The number of reads that precede the latest edit by a field such as `labels`.
    reads_before_field_edits: usize,
}

impl<'t> Tracer<'_, 't> {
    fn visit_kustomization(&mut self, kustomization: &'t Kustomization, scope: &mut Scope<'t>) {
        for entry in &kustomization.resources {
            if let EntryContent::Directory(base) = &entry.content {
                let mut base_scope = Scope::default();
                self.visit_kustomization(base, &mut base_scope);
                scope.omitted_generator = scope.omitted_generator.or(base_scope.omitted_generator);
            }
        }
        let steps = self.context.get_completed_steps(kustomization).iter();
        let (generators, later_steps): (Vec<_>, Vec<_>) =
            steps.partition(|step| step.stage == Stage::Generator);
        for generator in &generators {
            self.visit_step(generator, scope);
        }
        if kustomization.has_component_with_edits() {
            self.visit_components(kustomization, &generators, scope);
        }
        if kustomization.has_configurable_edits {
            self.reads_before_field_edits = self.reads.len();
        }
        for step in later_steps {
            self.visit_step(step, scope);
        }
    }

    fn visit_components(
        &mut self,
        parent: &'t Kustomization,
        generators: &[&Step],
        scope: &mut Scope<'t>,
    ) {
        let outer_count = scope.merged_by_parents.len();
        for generator in generators {
            let Action::Generator { changes_existing, .. } = generator.action else { continue };
            for index in self.step_filter.resources.select_target_indexes(generator) {
                self.states[index].is_generated_beside_component = true;
                if changes_existing {
                    scope.merged_by_parents.push(index);
                }
            }
        }
        for entry in &parent.components {
            if let EntryContent::Directory(component) = &entry.content {
                self.visit_kustomization(component, scope);
            }
        }
        scope.merged_by_parents.truncate(outer_count);
    }

    fn visit_step(&mut self, step: &'t Step, scope: &mut Scope<'t>) {
        match step.get_replay_policy() {
            ReplayPolicy::Replayed => self.visit_replayed_step(step, scope),
            ReplayPolicy::ReplayedWithHelm if self.renders_charts => {}
            ReplayPolicy::ReplayedWithHelm | ReplayPolicy::OmittedGenerator => {
                scope.omitted_generator.get_or_insert(step);
            }
            // The second build deletes the resources that an omitted transformer edits.
            ReplayPolicy::Unnecessary | ReplayPolicy::OmittedTransformer => {}
        }
    }

    fn visit_replayed_step(&mut self, step: &'t Step, scope: &Scope<'t>) {
        if let Action::Generator { changes_existing: false, .. } = step.action {
            return;
        }
        let earlier_read_count = self.reads.len();
        if let Some(source) = step.source()
            && self.step_filter.needs_step(step)
        {
            self.record_read(source, scope);
        }
        for index in self.step_filter.resources.select_target_indexes(step) {
            self.states[index].reads_before_write = earlier_read_count;
            self.states[index].is_replacement_target |= step.source().is_some();
        }
    }

    fn record_read(&mut self, source: &'t Selector, scope: &Scope<'t>) {
        let indexes = self.step_filter.resources.select_indexes(source);
        let states = || indexes.iter().map(|index| &self.states[*index]);
        let component_order = if indexes.iter().any(|index| scope.merged_by_parents.contains(index))
        {
            ComponentOrder::AffectsRead
        } else if states().any(|state| state.is_generated_beside_component) {
            ComponentOrder::AffectsSource
        } else {
            ComponentOrder::Irrelevant
        };
        self.reads.push(SourceRead {
            source,
            omitted_generator: scope.omitted_generator,
            component_order,
            follows_replacement: states().any(|state| state.is_replacement_target),
            precedes_step: false,
            precedes_field_edits: false,
        });
    }
}
