//! Which schemes make up an algorithm, and how a hybrid's two values travel as one.

use acs_core::wire::Algorithm;

use crate::scheme::{Ecdsa, MlDsa, RsaPss, Scheme, SlhDsa};
use crate::{ALGORITHMS, KeyError};

/// The one scheme of a plain algorithm, or a hybrid's two with the post-quantum one first.
pub(crate) fn schemes(algorithm: Algorithm) -> Result<&'static [&'static dyn Scheme], KeyError> {
    Ok(match algorithm {
        Algorithm::MlDsa44 => &[&MlDsa::Set44],
        Algorithm::MlDsa65 => &[&MlDsa::Set65],
        Algorithm::MlDsa87 => &[&MlDsa::Set87],
        Algorithm::SlhDsa128s => &[&SlhDsa::SMALL],
        Algorithm::SlhDsa128f => &[&SlhDsa::FAST],
        Algorithm::EcdsaP256 => &[&Ecdsa],
        Algorithm::RsaPssSha256 => &[&RsaPss],
        Algorithm::MlDsa65EcdsaP256 => &[&MlDsa::Set65, &Ecdsa],
        Algorithm::MlDsa65RsaPssSha256 => &[&MlDsa::Set65, &RsaPss],
        other => return Err(KeyError::UnsupportedAlgorithm(other)),
    })
}

/// Puts the parts of a key in the order of [`schemes`], and names the algorithm that they make.
pub(crate) fn arrange<T>(
    parts: &mut [T],
    algorithm_of: impl Fn(&T) -> Algorithm,
) -> Result<Algorithm, KeyError> {
    parts.sort_by_key(|part| algorithm_of(part) != Algorithm::MlDsa65);
    let is_made = |algorithm: &Algorithm| {
        schemes(*algorithm).is_ok_and(|schemes| {
            schemes.iter().map(|scheme| scheme.algorithm()).eq(parts.iter().map(&algorithm_of))
        })
    };
    ALGORITHMS.iter().copied().find(is_made).ok_or(KeyError::NotAHybrid)
}

/// One value as it is, or several, each after its length.
pub(crate) fn join(values: Vec<Vec<u8>>) -> Vec<u8> {
    let values = match <[_; 1]>::try_from(values) {
        Ok([only]) => return only,
        Err(several) => several,
    };
    let mut joined = Vec::new();
    for value in values {
        // Keys and signatures are a few kilobytes at most, so the length fits.
        joined.extend((value.len() as u32).to_be_bytes());
        joined.extend(value);
    }
    joined
}

/// Undoes [`join`], if `joined` holds exactly `count` values and nothing more.
pub(crate) fn split(mut joined: &[u8], count: usize) -> Option<Vec<&[u8]>> {
    if count == 1 {
        return Some(vec![joined]);
    }
    let mut values = Vec::new();
    for _ in 0..count {
        let (length, rest) = joined.split_first_chunk()?;
        let (value, rest) = rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
        values.push(value);
        joined = rest;
    }
    joined.is_empty().then_some(values)
}
