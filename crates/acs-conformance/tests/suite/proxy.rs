//! A proxy in front of our real Guardian. It knows the key, so it can sign what it alters.

use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use acs_client::transport::{BlockingTransport, Reply, TransportError};
use acs_conformance::{Suite, Target};
use acs_core::json::canonical;
use acs_core::signing::{HmacKey, sign};
use acs_core::wire::{Algorithm, Hash, Transport};
use acs_crypto::PrivateKey;
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring, Settings};
use acs_policy::Policy;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    /// Allows what should get this error.
    Overlooks(i64),
    /// Gives this error to the requests that the function picks.
    Rejects(i64, fn(&Value) -> bool),
    /// Edits the result of this method.
    Method(&'static str, fn(&mut Value)),
    /// Edits each result with this decision.
    Decision(&'static str, fn(&mut Value)),
    /// Edits each error.
    Error(fn(&mut Value)),
    /// Edits the response, given the request.
    Answer(fn(&Value, &mut Value)),
    /// Gives each step the head that hashes the function's bytes, given the entry and the last head.
    Chains(fn(Value, &str) -> Vec<u8>),
    /// Edits the response, or a batch's, and does not sign it again.
    Unsigned(fn(&mut Value)),
    /// Replies without asking the Guardian.
    Replies(fn() -> Result<Reply, TransportError>),
}

pub(crate) struct Real {
    guardian: Guardian,
    /// The suite's, and the Guardian's.
    private_keys: [Arc<PrivateKey>; 2],
    runtime: Runtime,
    _folder: TempDir,
}

pub(crate) struct Proxy {
    real: Arc<Real>,
    fault: OnceLock<Fault>,
    faulty_exchanges: AtomicUsize,
    head: Mutex<String>,
}

fn key() -> HmacKey {
    HmacKey::new("k", &[7; 32]).unwrap()
}

impl Real {
    pub(crate) fn start(settings: Settings) -> Arc<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut keys = Keyring::default();
        keys.add("tester", key()).unwrap();
        let generate = |()| Arc::new(PrivateKey::generate(Algorithm::MlDsa65EcdsaP256).unwrap());
        let private_keys = [(); 2].map(generate);
        keys.trust("tester", Arc::new(private_keys[0].public_key())).unwrap();
        keys.answer_with(private_keys[1].clone(), jiff::Timestamp::now().into());
        let policy =
            Policy::without_pack().with_rego("provoke.rego", include_str!("../../provoke.rego"));
        let store = Database::open(&folder.path().join("acs.db")).unwrap();
        let guardian = Guardian::builder(keys, policy.unwrap(), store).settings(settings).build();
        let runtime = Runtime::new().unwrap();
        Arc::new(Self { guardian: guardian.unwrap(), private_keys, runtime, _folder: folder })
    }

    pub(crate) fn behind(self: &Arc<Self>, fault: Fault) -> (Suite, Arc<Proxy>) {
        self.connect(fault, |target| target)
    }

    /// The same with hybrid keys both ways. What the proxy signs again then does not verify.
    pub(crate) fn with_public_keys_behind(self: &Arc<Self>, fault: Fault) -> (Suite, Arc<Proxy>) {
        self.connect(fault, |mut target| {
            target.key = self.private_keys[0].clone();
            target.guardian_keys.push(Arc::new(self.private_keys[1].public_key()));
            target
        })
    }

    /// The fault sets in once the suite has connected.
    fn connect(
        self: &Arc<Self>,
        fault: Fault,
        adjust: impl FnOnce(Target) -> Target,
    ) -> (Suite, Arc<Proxy>) {
        let proxy = Arc::new(Proxy {
            real: Arc::clone(self),
            fault: OnceLock::new(),
            faulty_exchanges: AtomicUsize::new(0),
            head: Mutex::default(),
        });
        let suite = Suite::connect(adjust(Target::new(proxy.clone(), Arc::new(key())))).unwrap();
        proxy.fault.get_or_init(|| fault);
        (suite, proxy)
    }

    fn handle(&self, message: Vec<u8>) -> Vec<u8> {
        self.runtime.block_on(self.guardian.handle(message))
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        self.runtime.block_on(self.guardian.close());
    }
}

impl Proxy {
    pub(crate) fn faulty_exchanges(&self) -> usize {
        self.faulty_exchanges.load(Ordering::Relaxed)
    }

    fn alter(&self, fault: Fault, request: &Value, response: &mut Value) {
        let (id, params) = (&request["id"], &request["params"]);
        match fault {
            Fault::Overlooks(code) if response["error"]["code"] == code => {
                *response = json!({"jsonrpc": "2.0", "id": id, "result": {
                    "type": "final", "acs_version": "0.1.0", "request_id": params["request_id"], "decision": "allow",
                }});
            }
            Fault::Rejects(code, picks) if picks(request) => {
                let error = json!({"code": code, "message": "no"});
                *response = json!({"jsonrpc": "2.0", "id": id, "error": error});
            }
            Fault::Method(method, edit) if request["method"] == method => {
                response.get_mut("result").into_iter().for_each(edit);
            }
            Fault::Decision(decision, edit) if response["result"]["decision"] == decision => {
                edit(&mut response["result"]);
            }
            Fault::Error(edit) => response.get_mut("error").into_iter().for_each(edit),
            Fault::Answer(edit) => edit(request, response),
            Fault::Unsigned(edit) => edit(response),
            Fault::Chains(hashed) if response["result"]["chain_hash"].is_string() => {
                let entry = json!({
                    "entry_id": params["request_id"],
                    "step_id": params["request_id"],
                    "step_type": request["method"],
                    "request_hash": Hash::of(&canonical(params)),
                    "timestamp": params["timestamp"],
                });
                let mut head = self.head.lock();
                *head = Hash::of(&hashed(entry, head.as_str())).to_string();
                response["result"]["chain_hash"] = head.as_str().into();
            }
            _ => {}
        }
    }
}

impl BlockingTransport for Proxy {
    fn kind(&self) -> Transport {
        Transport::Stdio
    }

    fn exchange(&self, message: Vec<u8>, _: Duration) -> Result<Reply, TransportError> {
        let Some(&fault) = self.fault.get() else { return Ok(self.real.handle(message).into()) };
        self.faulty_exchanges.fetch_add(1, Ordering::Relaxed);
        if let Fault::Replies(reply) = fault {
            return reply();
        }
        let request: Value = serde_json::from_slice(&message).unwrap_or_default();
        let honest: Value = serde_json::from_slice(&self.real.handle(message)).unwrap();
        let mut response = honest.clone();
        self.alter(fault, &request, &mut response);
        let needs_signing = response != honest && !matches!(fault, Fault::Unsigned(_));
        Ok(Reply::from(match request["params"]["metadata"]["session_id"].as_str() {
            Some(session) if needs_signing => {
                remove(&mut response, "/result/signature");
                remove(&mut response, "/error/signature");
                sign(&response, &key(), session)
            }
            _ => response.to_string().into_bytes(),
        }))
    }
}

pub(crate) fn remove(value: &mut Value, pointer: &str) {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Object(members)) = value.pointer_mut(parent) {
        members.remove(name);
    }
}
