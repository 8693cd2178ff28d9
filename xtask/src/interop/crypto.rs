//! OpenSSL and `acs-crypto` read each other's keys and verify each other's signatures.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use acs_core::signing::{Key as _, SignedInput, Signer as _, Verifier as _};
use acs_core::wire::Algorithm;
use acs_crypto::{ALGORITHMS, KeyError, PrivateKey, PublicKey};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use p256::ecdsa::Signature as EcdsaSignature;
use tempfile::TempDir;

use crate::{places, programs};

const MESSAGE: &[u8] = br#"{"id":1,"jsonrpc":"2.0","result":{"decision":"deny"}}"#;
const PSS_KEY: &str = "genpkey -algorithm RSA-PSS -pkeyopt rsa_keygen_bits:2048";

pub fn check() -> Result<String> {
    let openssl = OpenSsl { program: programs::openssl()?, folder: tempfile::tempdir()? };
    for &algorithm in ALGORITHMS {
        ours_in_openssl(&openssl, algorithm).with_context(|| format!("our {algorithm}"))?;
        let keys = halves(algorithm).into_iter().map(|half| openssl.generate(half));
        theirs_here(&openssl, algorithm, &keys.collect::<Result<Vec<_>>>()?)
            .with_context(|| format!("OpenSSL's {algorithm}"))?;
    }
    let (forms, refusals) = (other_forms(&openssl)?, refusals(&openssl)?);
    ml_dsa_vector().context("the ML-DSA vector")?;
    Ok(format!(
        "{} algorithms agree both ways, {forms} other key forms are read, {refusals} are refused \
         for the right reason, and the ML-DSA vector holds",
        ALGORITHMS.len()
    ))
}

fn ours_in_openssl(openssl: &OpenSsl, algorithm: Algorithm) -> Result<()> {
    let key = PrivateKey::generate(algorithm)?;
    let (private, public) = (blocks(&key.to_pem()?), blocks(&key.public_key().to_pem()?));
    let (signatures, halves) = (split(algorithm, &key.sign("", MESSAGE)?)?, halves(algorithm));
    for (index, half) in halves.into_iter().enumerate() {
        openssl.pkey("-check -noout", &private[index])?;
        ensure!(openssl.pkey("-pubout", &private[index])? == public[index], "public keys differ");
        openssl.verify(half, &public[index], MESSAGE, &signatures[index])?;
        let other = openssl.verify(half, &public[index], b"another message", &signatures[index]);
        ensure!(other.is_err(), "OpenSSL accepts the signature for another message");
    }
    Ok(())
}

/// Checks the private keys that OpenSSL made for each half of `algorithm`.
fn theirs_here(openssl: &OpenSsl, algorithm: Algorithm, keys: &[String]) -> Result<()> {
    let (mut public_pem, mut signatures) = (String::new(), Vec::new());
    let private = PrivateKey::from_pem(&keys.concat())?;
    let ours = split(algorithm, &private.sign("", MESSAGE)?)?;
    for ((half, key), ours) in halves(algorithm).into_iter().zip(keys).zip(ours) {
        let public = openssl.pkey("-pubout", key)?;
        openssl.verify(half, &public, MESSAGE, &ours)?;
        public_pem += &public;
        signatures.push(openssl.sign(half, key)?);
    }
    let (public, signature) = (PublicKey::from_pem(&public_pem)?, join(&signatures));
    ensure!(public.algorithm() == algorithm, "the key is read as {}", public.algorithm());
    ensure!(public.id() == private.id(), "the private and public keys have different ids");
    ensure!(public.verify("", MESSAGE, &signature), "the signature is refused");
    ensure!(!public.verify("", b"another message", &signature), "any message is accepted");
    Ok(())
}

/// Keys that OpenSSL writes only when asked to.
fn other_forms(openssl: &OpenSsl) -> Result<usize> {
    let ecdsa = openssl.generate(Algorithm::EcdsaP256)?;
    let forms = [
        (Algorithm::MlDsa65, openssl.text(&ml_dsa_key("seed-only"))?),
        (Algorithm::MlDsa65, openssl.text("genpkey -algorithm ML-DSA-65 -text")?),
        (Algorithm::EcdsaP256, openssl.pkey("-ec_conv_form compressed", &ecdsa)?),
        (Algorithm::RsaPssSha256, openssl.text(PSS_KEY)?),
        (Algorithm::RsaPssSha256, openssl.text(&restricted_pss_key("sha256", 32))?),
    ];
    for (index, (algorithm, key)) in forms.iter().enumerate() {
        theirs_here(openssl, *algorithm, std::slice::from_ref(key))
            .with_context(|| format!("key form {index}, of {algorithm}"))?;
    }
    Ok(forms.len())
}

fn refusals(openssl: &OpenSsl) -> Result<usize> {
    let curve = |name: &str| KeyError::UnsupportedCurve(name.to_owned());
    let cases = [
        (&*ml_dsa_key("priv-only"), KeyError::NoSeed),
        ("genpkey -algorithm ML-DSA-65 -aes256 -pass pass:example", KeyError::Encrypted),
        ("genrsa -traditional -aes256 -passout pass:example", KeyError::Encrypted),
        ("genrsa -traditional", KeyError::OtherFormat("PKCS#1")),
        ("ecparam -name prime256v1 -genkey", KeyError::OtherFormat("SEC1")),
        ("genrsa 2047", KeyError::RsaSize(2047)),
        (&restricted_pss_key("sha384", 32), KeyError::RsaRestricted),
        (&restricted_pss_key("sha256", 33), KeyError::RsaRestricted),
        ("genpkey -algorithm EC -pkeyopt group:P-384", curve("P-384")),
        ("genpkey -algorithm EC -pkeyopt group:secp256k1", curve("secp256k1")),
        ("genpkey -algorithm EC -pkeyopt group:P-256 -pkeyopt encoding:explicit", curve("unnamed")),
        ("genpkey -algorithm Ed25519", KeyError::UnsupportedType("Ed25519".to_owned())),
        ("req -x509 -newkey ML-DSA-65 -noenc -keyout key -subj /CN=a", KeyError::Certificate),
    ];
    for (command, expected) in &cases {
        let found = PrivateKey::from_pem(&openssl.text(command)?);
        ensure!(found.as_ref().err() == Some(expected), "`{command}` gives {found:?}");
    }
    Ok(cases.len())
}

fn ml_dsa_key(form: &str) -> String {
    format!("genpkey -algorithm ML-DSA-65 -provparam ml-dsa.output_formats={form}")
}

fn restricted_pss_key(digest: &str, salt_bytes: u8) -> String {
    format!(
        "{PSS_KEY} -pkeyopt rsa_pss_keygen_md:{digest} -pkeyopt rsa_pss_keygen_mgf1_md:{digest} \
         -pkeyopt rsa_pss_keygen_saltlen:{salt_bytes}"
    )
}

fn ml_dsa_vector() -> Result<()> {
    let path = places::shared("acs-standard/vectors/ml-dsa-65-decision.json")?;
    let vector = places::read_json(&path)?;
    let bytes = |name: &str| BASE64.decode(vector[name].as_str().unwrap_or_default());
    let (seed, raw) = (bytes("seed")?, bytes("public_key")?);
    let derived = PrivateKey::from_ml_dsa_65_seed(seed.as_slice().try_into()?)?;
    ensure!(derived.public_bytes().as_ref() == Some(&raw), "the seed gives another key");

    let input = SignedInput::of(&vector["envelope"]);
    let key = PublicKey::from_bytes(Algorithm::MlDsa65, &raw)?.with_id(&input.signature()?.key_id);
    input.verify(&key, "")?;
    Ok(())
}

// The hybrid encoding is written out again here, so that the check does not lean on what it checks.

fn halves(algorithm: Algorithm) -> Vec<Algorithm> {
    match algorithm {
        Algorithm::MlDsa65EcdsaP256 => vec![Algorithm::MlDsa65, Algorithm::EcdsaP256],
        Algorithm::MlDsa65RsaPssSha256 => vec![Algorithm::MlDsa65, Algorithm::RsaPssSha256],
        plain => vec![plain],
    }
}

fn join(signatures: &[Vec<u8>]) -> Vec<u8> {
    let framed = |half: &Vec<u8>| [&(half.len() as u32).to_be_bytes(), half.as_slice()].concat();
    match signatures {
        [plain] => plain.clone(),
        halves => halves.iter().flat_map(framed).collect(),
    }
}

fn split(algorithm: Algorithm, signature: &[u8]) -> Result<Vec<Vec<u8>>> {
    if halves(algorithm).len() == 1 {
        return Ok(vec![signature.to_vec()]);
    }
    let (length, rest) = signature.split_at(4);
    let (first, rest) = rest.split_at(u32::from_be_bytes(length.try_into()?) as usize);
    let halves = vec![first.to_vec(), rest[4..].to_vec()];
    ensure!(join(&halves) == signature, "the second half has the wrong length");
    Ok(halves)
}

fn blocks(pem: &str) -> Vec<String> {
    pem.split("-----BEGIN").skip(1).map(|rest| format!("-----BEGIN{rest}")).collect()
}

/// The `openssl` command, in a folder of its own.
struct OpenSsl {
    program: PathBuf,
    folder: TempDir,
}

impl OpenSsl {
    fn generate(&self, algorithm: Algorithm) -> Result<String> {
        let name = match algorithm {
            Algorithm::MlDsa44 | Algorithm::MlDsa65 | Algorithm::MlDsa87 => &algorithm.to_string(),
            Algorithm::SlhDsa128s => "SLH-DSA-SHA2-128s",
            Algorithm::SlhDsa128f => "SLH-DSA-SHA2-128f",
            Algorithm::EcdsaP256 => "EC -pkeyopt group:P-256",
            Algorithm::RsaPssSha256 => "RSA",
            other => bail!("OpenSSL has no {other}"),
        };
        self.text(&format!("genpkey -algorithm {name}"))
    }

    fn pkey(&self, options: &str, key: &str) -> Result<String> {
        let command = format!("pkey -in key {options}");
        Ok(String::from_utf8(self.run(&command, &[("key", key.as_bytes())])?)?)
    }

    /// Signs [`MESSAGE`], and gives the signature in the form that the wire uses.
    fn sign(&self, algorithm: Algorithm, key: &str) -> Result<Vec<u8>> {
        let files = [("key", key.as_bytes()), ("message", MESSAGE)];
        let signature = self.run(&format!("{} -sign", pkeyutl(algorithm)), &files)?;
        Ok(match algorithm {
            Algorithm::EcdsaP256 => EcdsaSignature::from_der(&signature)?.normalize_s().to_vec(),
            _ => signature,
        })
    }

    fn verify(&self, algorithm: Algorithm, key: &str, message: &[u8], value: &[u8]) -> Result<()> {
        let signature = match algorithm {
            Algorithm::EcdsaP256 => EcdsaSignature::from_slice(value)?.to_der().as_bytes().to_vec(),
            _ => value.to_vec(),
        };
        let files = [("key", key.as_bytes()), ("message", message), ("signature", &signature)];
        let command = format!("{} -pubin -verify -sigfile signature", pkeyutl(algorithm));
        self.run(&command, &files).map(drop)
    }

    fn text(&self, command: &str) -> Result<String> {
        Ok(String::from_utf8(self.run(command, &[])?)?)
    }

    fn run(&self, command: &str, files: &[(&str, &[u8])]) -> Result<Vec<u8>> {
        for (name, contents) in files {
            fs::write(self.folder.path().join(name), contents)?;
        }
        let output = Command::new(std::path::absolute(&self.program)?)
            .args(command.split_whitespace())
            .current_dir(&self.folder)
            // The machine's settings could change the forms in which keys are written.
            .env("OPENSSL_CONF", "/dev/null")
            .output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        output.status.success().then_some(output.stdout).ok_or(anyhow!("{command}: {complaint}"))
    }
}

/// What signing and verifying have in common.
fn pkeyutl(algorithm: Algorithm) -> String {
    let options = match algorithm {
        Algorithm::EcdsaP256 => "-digest sha256",
        Algorithm::RsaPssSha256 => {
            "-digest sha256 -pkeyopt rsa_padding_mode:pss -pkeyopt rsa_pss_saltlen:32"
        }
        _ => "",
    };
    format!("pkeyutl -inkey key -rawin -in message {options}")
}
