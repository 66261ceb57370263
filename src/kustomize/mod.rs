//! The code that is specific to kustomize. Each module imports only the modules declared before it.

pub mod model;

pub mod analysis;

pub mod recovery;
