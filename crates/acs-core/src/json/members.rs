//! Canonical form for the types that every step writes, without a tree in between.

use serde::Serialize;
use serde_json::json;

use super::canonical::{write_plain, write_value};

/// Writes an object, whose members must be given in canonical order, under names that need no
/// escape. Absent ones are left out.
pub(crate) struct Members<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

impl<'a> Members<'a> {
    pub(crate) fn begin(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Self { start: out.len(), out }
    }

    /// A member that is a string, or is serialised as one.
    pub(crate) fn text(self, name: &'static str, value: Option<impl Serialize>) -> Self {
        self.with(name, value, |out, value| write_plain(out, &value))
    }

    /// A member of any kind.
    pub(crate) fn any(self, name: &'static str, value: Option<impl Serialize>) -> Self {
        self.with(name, value, |out, value| write_value(out, &json!(value)))
    }

    /// A member whose value `write` gives in canonical form.
    pub(crate) fn with<T>(
        self,
        name: &'static str,
        value: Option<T>,
        write: impl FnOnce(&mut Vec<u8>, T),
    ) -> Self {
        if let Some(value) = value {
            if self.out.len() > self.start {
                self.out.push(b',');
            }
            self.out.push(b'"');
            self.out.extend_from_slice(name.as_bytes());
            self.out.extend_from_slice(b"\":");
            write(self.out, value);
        }
        self
    }

    pub(crate) fn end(self) {
        self.out.push(b'}');
    }
}
