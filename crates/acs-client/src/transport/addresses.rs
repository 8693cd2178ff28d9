//! The addresses of Guardians that share their sessions, and which of them is in use.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use acs_core::wire::{self, Hash};

use super::{Reply, SetupError, TransportError};
use crate::session::is_reason_to_move;

/// Long enough for a lost packet to be sent again, and short enough for a step to pass several
/// addresses that drop every packet.
const CONNECT_TIME: Duration = Duration::from_millis(1500);

const SCHEMES: [(&str, wire::Transport); 2] =
    [("http://", wire::Transport::Http), ("https://", wire::Transport::Https)];

/// An address stays in use until it fails, so a dead one's timeout is paid once.
#[derive(Clone, Debug)]
pub(super) struct Addresses<Url> {
    first: Url,
    others: Vec<Url>,
    pub(super) kind: wire::Transport,
    in_use: Arc<AtomicUsize>,
    list: Hash,
    memory: Option<PathBuf>,
}

/// The URLs in a list that has commas between them.
pub fn urls(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

impl<Url> Addresses<Url> {
    /// An error never quotes a URL, which may hold a credential.
    pub(super) fn parse(list: &str, parse: fn(&str) -> Option<Url>) -> Result<Self, SetupError> {
        let malformed = || {
            SetupError(
                "each Guardian's URL must be valid, and begin with http:// or https://, as in http://127.0.0.1:8787/acs".to_owned(),
            )
        };
        let mut all = urls(list).map(|url| parse(url).zip(kind_of(url)));
        let (first, kind) = all.next().flatten().ok_or_else(malformed)?;
        let others = all.map(|other| match other.ok_or_else(malformed)? {
            (url, same) if same == kind => Ok(url),
            // Whoever can block one address could otherwise move the session off TLS.
            _ => Err(SetupError(
                "the Guardians' URLs must all be http:// or all https://".to_owned(),
            )),
        });
        Ok(Self {
            first,
            others: others.collect::<Result<_, _>>()?,
            kind,
            in_use: Arc::default(),
            list: Hash::of(list.as_bytes()),
            memory: None,
        })
    }

    /// Shares which address is in use with other processes, through a file in `folder`.
    pub(super) fn remember_in(&mut self, folder: &Path) {
        if self.others.is_empty() {
            return;
        }
        let file = folder.join(format!("address-{:.16}", self.list));
        let kept = fs::read_to_string(&file).ok().and_then(|text| text.parse::<usize>().ok());
        self.in_use.store(kept.unwrap_or_default() % self.len(), Ordering::Relaxed);
        self.memory = Some(file);
    }

    pub(super) fn len(&self) -> usize {
        self.others.len() + 1
    }

    /// With nowhere else to go, connecting may take all of the step's time.
    pub(super) fn connect_time(&self) -> Option<Duration> {
        (!self.others.is_empty()).then_some(CONNECT_TIME)
    }

    /// The address to try, and its place in the list.
    pub(super) fn in_use(&self) -> (usize, &Url) {
        let place = self.in_use.load(Ordering::Relaxed);
        (place, place.checked_sub(1).and_then(|at| self.others.get(at)).unwrap_or(&self.first))
    }

    /// Moves on if the reply calls for it, unless another step has done so meanwhile.
    pub(super) fn note(&self, tried: usize, reply: &Result<Reply, TransportError>) {
        if self.others.is_empty() || !is_reason_to_move(reply) {
            return;
        }
        let (next, order) = ((tried + 1) % self.len(), Ordering::Relaxed);
        if self.in_use.compare_exchange(tried, next, order, order).is_ok()
            && let Some(file) = &self.memory
        {
            // Without it the next process is only slower.
            fs::write(file, next.to_string()).ok();
        }
    }
}

fn kind_of(url: &str) -> Option<wire::Transport> {
    let has =
        |scheme: &str| url.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    SCHEMES.into_iter().find_map(|(scheme, kind)| has(scheme).then_some(kind))
}
