//! The stable codes in `tags.reason`. `docs/results.md` lists them.

use crate::classify::{ListRule, Problem, ResourceRule};

macro_rules! reasons {
    ($($reason:ident = $code:literal,)*) => {
        /// The type of a finding. `docs/results.md` explains each code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("`", $code, "`")] $reason,)*
        }

        impl Reason {
            /// Returns the value of `tags.reason` in a KRM result.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$reason => $code,)*
                }
            }
        }
    };
}

reasons! {
    Encrypted = "encrypted",
    HelmHook = "helm-hook",
    ConfiguredKeep = "configured-keep",
    ConfiguredSplit = "configured-split",
    FunctionCall = "function-call",
    DefinedKind = "defined-kind",
    DefinedListKind = "defined-list-kind",
    NoListSuffix = "no-list-suffix",
    CoreList = "core-list",
    HasBody = "has-body",
    BareList = "bare-list",
    NoItems = "no-items",
    ItemsNotSequence = "items-not-sequence",
    ItemsAreData = "items-are-data",
    NamelessList = "nameless-list",
    BuiltInList = "built-in-list",
    MembersMatch = "members-match",
    Ambiguous = "ambiguous",

    NullMember = "null-member",
    PartialPage = "partial-page",
    WrapperDropped = "wrapper-dropped",
    UntypedList = "untyped-list",
    BadMember = "bad-member",
    UntypedMember = "untyped-member",
    BadItems = "bad-items",
    RepeatedKey = "repeated-key",
    CutOff = "cut-off",
    TooLarge = "too-large",
    DuplicateResource = "duplicate-resource",
    KptUpstream = "kpt-upstream",
    BadConfig = "bad-config",

    Recovered = "recovered",
    Loaded = "loaded",
    NotInspected = "not-inspected",
    CannotRecover = "cannot-recover",

    UnsplitList = "unsplit-list",
    DroppedResource = "dropped-resource",
    DroppedPatch = "dropped-patch",
    RefusedByHost = "refused-by-host",
    TakenForList = "taken-for-list",
    FunctionNotRun = "function-not-run",
    HelmAnnotationLost = "helm-annotation-lost",
    HelmHookChanged = "helm-hook-changed",
    HelmValueChanged = "helm-value-changed",
    KindNotRestored = "kind-not-restored",
    Unreadable = "unreadable",
    MissingFile = "missing-file",
    UnresolvedPath = "unresolved-path",
    NothingChecked = "nothing-checked",
}

impl Reason {
    pub(super) fn from_resource_rule(rule: ResourceRule) -> Self {
        match rule {
            ResourceRule::Encrypted => Self::Encrypted,
            ResourceRule::HelmHook => Self::HelmHook,
            ResourceRule::Configured => Self::ConfiguredKeep,
            ResourceRule::FunctionInput => Self::FunctionCall,
            ResourceRule::DefinedByCrd => Self::DefinedKind,
            ResourceRule::NoListSuffix => Self::NoListSuffix,
            ResourceRule::HasBody => Self::HasBody,
            ResourceRule::NoItems => Self::NoItems,
            ResourceRule::ItemsNotSequence => Self::ItemsNotSequence,
            ResourceRule::ItemsAreData => Self::ItemsAreData,
            ResourceRule::Ambiguous => Self::Ambiguous,
        }
    }

    pub(super) fn from_list_rule(rule: ListRule) -> Self {
        match rule {
            ListRule::Configured => Self::ConfiguredSplit,
            ListRule::DefinedByCrd => Self::DefinedListKind,
            ListRule::CoreList => Self::CoreList,
            ListRule::Bare => Self::BareList,
            ListRule::Nameless => Self::NamelessList,
            ListRule::BuiltInGroup => Self::BuiltInList,
            ListRule::MembersMatch => Self::MembersMatch,
        }
    }

    pub(super) fn from_problem(problem: Problem) -> Self {
        match problem {
            Problem::NullMember => Self::NullMember,
            Problem::PartialPage => Self::PartialPage,
            Problem::ListFieldsDropped => Self::WrapperDropped,
            Problem::UntypedDocument => Self::UntypedList,
            Problem::MemberNotMapping | Problem::CannotAnnotate(_) => Self::BadMember,
            Problem::MemberUntyped | Problem::ListWithoutApiVersion => Self::UntypedMember,
            Problem::ItemsNotSequence | Problem::ItemsMissing => Self::BadItems,
            Problem::DuplicateKey { .. } => Self::RepeatedKey,
            Problem::Truncated => Self::CutOff,
            Problem::TooLarge => Self::TooLarge,
        }
    }
}
