//! The built-in rules. Those that read a profile's input come with its feature.

/// Each file's name and text.
pub(crate) const FILES: &[(&str, &str)] = &[
    ("components.rego", include_str!("../pack/components.rego")),
    ("conduct.rego", include_str!("../pack/conduct.rego")),
    ("deletes.rego", include_str!("../pack/deletes.rego")),
    ("git.rego", include_str!("../pack/git.rego")),
    ("guard.rego", include_str!("../pack/guard.rego")),
    #[cfg(feature = "provenance")]
    ("injection.rego", include_str!("../pack/injection.rego")),
    ("intent.rego", include_str!("../pack/intent.rego")),
    ("network.rego", include_str!("../pack/network.rego")),
    #[cfg(feature = "provenance")]
    ("paradigms.rego", include_str!("../pack/paradigms.rego")),
    ("secrets.rego", include_str!("../pack/secrets.rego")),
    ("services.rego", include_str!("../pack/services.rego")),
    ("system.rego", include_str!("../pack/system.rego")),
];
