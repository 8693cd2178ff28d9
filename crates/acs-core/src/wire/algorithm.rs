//! Signature algorithms.

use super::vocabularies;

vocabularies! {
    /// The standard's registry of signature algorithms.
    #[non_exhaustive]
    pub enum Algorithm {
        /// A shared secret: the core profile's algorithm.
        #[serde(rename = "HMAC-SHA256")]
        HmacSha256,
        /// ECDSA on the curve P-256.
        #[serde(rename = "ECDSA-P256")]
        EcdsaP256,
        /// RSA with PSS padding.
        #[serde(rename = "RSA-PSS-SHA256")]
        RsaPssSha256,
        /// FIPS 204, the smallest set.
        #[serde(rename = "ML-DSA-44")]
        MlDsa44,
        /// FIPS 204, the middle set.
        #[serde(rename = "ML-DSA-65")]
        MlDsa65,
        /// FIPS 204, the largest set.
        #[serde(rename = "ML-DSA-87")]
        MlDsa87,
        /// FIPS 205, with small signatures.
        #[serde(rename = "SLH-DSA-128s")]
        SlhDsa128s,
        /// FIPS 205, with fast signing.
        #[serde(rename = "SLH-DSA-128f")]
        SlhDsa128f,
        /// Both ML-DSA-65 and ECDSA.
        #[serde(rename = "ML-DSA-65+ECDSA-P256")]
        MlDsa65EcdsaP256,
        /// Both ML-DSA-65 and RSA.
        #[serde(rename = "ML-DSA-65+RSA-PSS-SHA256")]
        MlDsa65RsaPssSha256,
    }
}

impl Algorithm {
    /// Whether a session that began with `other` would be talked down by taking this one.
    pub fn is_weaker_than(self, other: Self) -> bool {
        self.rank() < other.rank()
    }

    /// Whether signing takes milliseconds, so that it must stay off a runtime's threads.
    pub fn is_slow(self) -> bool {
        matches!(
            self,
            Self::SlhDsa128s | Self::SlhDsa128f | Self::RsaPssSha256 | Self::MlDsa65RsaPssSha256
        )
    }

    /// A shared secret proves no author, and the classical schemes fall to a quantum computer.
    fn rank(self) -> u8 {
        match self {
            Self::HmacSha256 => 0,
            Self::EcdsaP256 | Self::RsaPssSha256 => 1,
            Self::MlDsa44 | Self::SlhDsa128s | Self::SlhDsa128f => 2,
            Self::MlDsa65 => 3,
            Self::MlDsa87 | Self::MlDsa65EcdsaP256 | Self::MlDsa65RsaPssSha256 => 4,
        }
    }
}
