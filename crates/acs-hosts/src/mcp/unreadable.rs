//! What can be made out of a message that is refused. Somebody may be waiting under its id.

use std::io::BufRead;

use serde_json::Value;

/// No member that is looked for is longer.
const MAX_MEMBER_BYTES: usize = 2048;

#[derive(Clone, Default)]
pub(super) struct Unreadable {
    pub(super) why: String,
    pub(super) id: Option<Value>,
    pub(super) has_method: bool,
    /// It has a result or an error.
    is_answer: bool,
}

impl Unreadable {
    /// Goes by quotes and brackets alone, since `text` need not be JSON, and keeps little in memory.
    pub(super) fn skim(why: String, text: impl BufRead) -> Self {
        let mut found = Self { why, ..Self::default() };
        let is_lead = |byte: &u8| byte.is_ascii_whitespace() || b"\xEF\xBB\xBF[".contains(byte);
        let mut bytes = text.bytes().map_while(Result::ok).skip_while(is_lead);
        if bytes.next() != Some(b'{') {
            return found;
        }
        let (mut member, mut depth) = (Vec::new(), 0_usize);
        let (mut is_quoted, mut is_escaped) = (false, false);
        for byte in bytes {
            match byte {
                _ if std::mem::take(&mut is_escaped) => {}
                b'\\' => is_escaped = is_quoted,
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 0 => depth -= 1,
                b'}' => return found.with(&member, true),
                b',' if depth == 0 => {
                    found = found.with(&std::mem::take(&mut member), true);
                    continue;
                }
                _ => {}
            }
            member.extend((member.len() < MAX_MEMBER_BYTES).then_some(byte));
        }
        found.with(&member, false)
    }

    /// Whether it answers some request, and does not say which.
    pub(super) fn is_stray_answer(&self) -> bool {
        self.is_answer && !self.has_method && self.id.is_none()
    }

    /// A value that is not whole may be the start of another.
    fn with(mut self, member: &[u8], is_whole: bool) -> Self {
        let mut parts = member.splitn(2, |&byte| byte == b':');
        match (parts.next().unwrap_or_default().trim_ascii(), parts.next()) {
            (b"\"id\"", Some(value)) if is_whole => {
                let id = serde_json::from_slice(value).ok();
                self.id = self.id.or(id.filter(|id: &Value| id.is_string() || id.is_number()));
            }
            (b"\"method\"", _) => self.has_method = true,
            (b"\"result\"" | b"\"error\"", _) => self.is_answer = true,
            _ => {}
        }
        self
    }
}
