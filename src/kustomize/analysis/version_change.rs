//! The changes from kustomize 5.0.3 to 5.8.3 that can alter a resource without failing the build.

use std::fmt;

/// A major, minor and patch version.
pub type KustomizeVersion = (u32, u32, u32);

/// A change in the behavior of one of kustomize's builtin steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionChange {
    OrderOfComponents,
    RejectByAnyId,
    NullsStayNull,
    ImageVolumes,
    SelectorsArePatterns,
    CronJobImageVolumes,
    AnyDigestAlgorithm,
    VolumeClaimLabels,
    ClusterScopedPolicies,
    StringDataMerge,
    StructuredDataDelimiter,
}

impl VersionChange {
    pub const ALL: [Self; 11] = [
        Self::OrderOfComponents,
        Self::RejectByAnyId,
        Self::NullsStayNull,
        Self::ImageVolumes,
        Self::SelectorsArePatterns,
        Self::CronJobImageVolumes,
        Self::AnyDigestAlgorithm,
        Self::VolumeClaimLabels,
        Self::ClusterScopedPolicies,
        Self::StringDataMerge,
        Self::StructuredDataDelimiter,
    ];

    /// Returns the first kustomize version that has the change.
    pub fn get_first_version(self) -> KustomizeVersion {
        match self {
            Self::OrderOfComponents => (5, 1, 0),
            Self::RejectByAnyId => (5, 2, 0),
            Self::NullsStayNull => (5, 4, 0),
            Self::ImageVolumes => (5, 7, 0),
            Self::SelectorsArePatterns => (5, 8, 0),
            Self::CronJobImageVolumes
            | Self::AnyDigestAlgorithm
            | Self::VolumeClaimLabels
            | Self::ClusterScopedPolicies
            | Self::StringDataMerge
            | Self::StructuredDataDelimiter => (5, 8, 2),
        }
    }
}

impl fmt::Display for VersionChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (major, minor, patch) = self.get_first_version();
        let behavior = match self {
            Self::OrderOfComponents => "the order in which components run",
            Self::RejectByAnyId => "what a replacement's `reject` matches",
            Self::NullsStayNull => "how two successive patches treat a null value",
            Self::ImageVolumes => "whether `images` sets the image of a volume",
            Self::SelectorsArePatterns => {
                "whether a replacement's `select` and `reject` are regular expressions"
            }
            Self::CronJobImageVolumes => "whether `images` sets the image of a CronJob's volume",
            Self::AnyDigestAlgorithm => "whether `images` matches a digest other than sha256",
            Self::VolumeClaimLabels => "whether `includeTemplates` labels `volumeClaimTemplates`",
            Self::ClusterScopedPolicies => "whether a ValidatingAdmissionPolicy gets a namespace",
            Self::StringDataMerge => "whether a generator's `merge` keeps a Secret's `stringData`",
            Self::StructuredDataDelimiter => {
                "how a replacement's `delimiter` applies inside a string"
            }
        };
        write!(f, "kustomize {major}.{minor}.{patch} changed {behavior}")
    }
}
