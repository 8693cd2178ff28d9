//! The SQL that finds what a [`Query`] selects, and reads no more of the store than that takes.

use acs_core::wire::Disposition;

use super::Query;
use super::sql::Dialect;

/// The session's newest record, or the record `?4` if that is the session's.
const START: &str = "
    SELECT coalesce((SELECT id FROM records WHERE id = ?4 AND session = sessions.id), last_record), 0
    FROM sessions JOIN heads ON heads.session = sessions.id WHERE uuid = ?1";

impl Query {
    /// A `WITH` clause whose table `selected` has the records' ids. `?1` is the session and `?2` the
    /// request, and the ids lie strictly between `?3` and `?4`.
    pub(super) fn selected_between(&self, dialect: &Dialect) -> String {
        let mut wanted = "id > ?3 AND id < ?4".to_owned();
        if let Some(disposition) = self.disposition {
            wanted += &format!(" AND disposition = '{disposition}'");
        }
        if self.request.is_some() {
            wanted += &format!(" AND id IN (SELECT record FROM {})", dialect.requests_with_id);
        }
        // SQLite uses the index of these only if it is told so in the index's own words.
        let is_indexed = self.disposition.is_some_and(|it| it != Disposition::Allow);
        if is_indexed {
            wanted += " AND disposition <> 'allow'";
        }
        if self.session.is_some() && !is_indexed {
            let count = self.last.map_or(i64::MAX, i64::from);
            return format!(
                "WITH RECURSIVE trail(id, newer) AS (
                    {START} UNION ALL
                    SELECT previous, newer + CASE WHEN {wanted} THEN 1 ELSE 0 END
                    FROM trail JOIN records USING (id) WHERE id > ?3 AND previous < id AND newer < {count}
                ), selected AS (
                    SELECT id FROM trail WHERE newer < {count}
                        AND (SELECT 1 FROM records WHERE id = trail.id AND {wanted}) = 1
                )"
            );
        }
        if self.session.is_some() {
            wanted += " AND session = (SELECT id FROM sessions WHERE uuid = ?1)";
        }
        let newest = self.last.map(|count| format!("ORDER BY id DESC LIMIT {count}"));
        format!(
            "WITH selected AS (SELECT id FROM records WHERE {wanted} {})",
            newest.unwrap_or_default()
        )
    }
}
