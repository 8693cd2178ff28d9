//! A map that forgets its oldest entries, for what a peer can make grow.

use std::collections::VecDeque;

const CAPACITY: usize = 1024;

pub(super) struct Recent<K, V>(VecDeque<(K, V)>);

impl<K: PartialEq, V> Recent<K, V> {
    pub(super) fn put(&mut self, key: K, value: V) {
        self.0.truncate(CAPACITY - 1);
        self.0.push_front((key, value));
    }

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub(super) fn take(&mut self, key: &K) -> Option<V> {
        let at = self.0.iter().position(|(known, _)| known == key)?;
        self.0.remove(at).map(|(_, value)| value)
    }

    pub(super) fn into_values(self) -> impl Iterator<Item = V> {
        self.0.into_iter().map(|(_, value)| value)
    }
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}
