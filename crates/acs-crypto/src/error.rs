//! Why a key cannot be made, read or written.

use acs_core::wire::Algorithm;

/// Why a key cannot be made, read or written. No variant holds any of the key's bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The algorithm is not among [`ALGORITHMS`](crate::ALGORITHMS).
    #[error("{0} is not a public-key algorithm")]
    UnsupportedAlgorithm(Algorithm),
    /// The text has no PEM block that is a key.
    #[error("found no PEM block labelled PRIVATE KEY or PUBLIC KEY")]
    NoKey,
    /// A PEM block is cut short, or holds something else than its label says.
    #[error("the PEM block is damaged: {0}")]
    Damaged(&'static str),
    /// The private key is under a passphrase.
    #[error("the key is encrypted: decrypt it with `openssl pkey`")]
    Encrypted,
    /// A public key was given for a private one.
    #[error("this is a public key, and a private key is needed")]
    ExpectedPrivate,
    /// A private key was given for a public one.
    #[error("this is a private key, and a public key is needed: export its public part")]
    ExpectedPublic,
    /// The key is in the named format, which is neither PKCS#8 nor SPKI.
    #[error("the key is in {0} format, and PKCS#8 or SPKI is needed")]
    OtherFormat(&'static str),
    /// A certificate was given for a key.
    #[error("this is a certificate: extract its public key with `openssl x509 -pubkey -noout`")]
    Certificate,
    /// The key is of a type, given by name or OID, that the standard does not register.
    #[error("the key's type is {0}, which the standard does not use")]
    UnsupportedType(String),
    /// The key is on a curve, given by name or OID, other than P-256.
    #[error("the key's curve is {0}, and only P-256 is supported")]
    UnsupportedCurve(String),
    /// The RSA modulus has this many bits.
    #[error("the RSA key has {0} bits, and needs 2048 to 8192")]
    RsaSize(usize),
    /// The RSA key's own parameters forbid the signatures that the standard uses.
    #[error("the RSA-PSS key does not allow SHA-256, MGF1 with SHA-256, and 32 bytes of salt")]
    RsaRestricted,
    /// The ML-DSA private key is in expanded form only.
    #[error("the ML-DSA key lacks its seed: generate one in the seed form, or with both forms")]
    NoSeed,
    /// The text holds several keys, which are not the halves of a hybrid.
    #[error("found several keys, and only ML-DSA-65 with one ECDSA or RSA key makes a hybrid")]
    NotAHybrid,
    /// The bytes are not a key of this algorithm, or their parts contradict each other.
    #[error("this is not a valid {0} key")]
    Invalid(Algorithm),
    /// No key could be generated.
    #[error("cannot generate a key: the system's random source failed")]
    Random,
    /// The key could not be written.
    #[error("cannot encode the key")]
    Encoding,
}
