-- What changes seldom, apart from `heads`, so that a step rewrites a few bytes.
CREATE TABLE sessions (
    id    INTEGER PRIMARY KEY,
    uuid  BLOB NOT NULL UNIQUE,
    terms TEXT NOT NULL,
    state TEXT NOT NULL
) STRICT;

CREATE TABLE heads (
    session     INTEGER PRIMARY KEY,
    version     INTEGER NOT NULL,
    steps       INTEGER NOT NULL,
    hash        BLOB,
    repeats     INTEGER NOT NULL,
    last_record INTEGER
) STRICT;

-- Append-only, except that `request` can be pruned.
-- `previous` links a session's records, which spares every step an index entry.
-- A halt of more than one session has no `session`.
CREATE TABLE records (
    id          INTEGER PRIMARY KEY,
    session     INTEGER,
    previous    INTEGER,
    method      TEXT NOT NULL,
    disposition TEXT NOT NULL,
    entry_hash  BLOB,
    record      TEXT NOT NULL,
    request     TEXT
) STRICT;

-- It finds the rare decisions, and costs an allow nothing.
CREATE INDEX records_not_allowed ON records (disposition, id, session) WHERE disposition <> 'allow';

-- Replay memory. `record` is null for a request that was refused.
CREATE TABLE requests (
    session    INTEGER NOT NULL,
    request_id BLOB NOT NULL,
    record     INTEGER,
    PRIMARY KEY (session, request_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE nonces (
    session INTEGER NOT NULL,
    nonce   BLOB NOT NULL,
    PRIMARY KEY (session, nonce)
) STRICT, WITHOUT ROWID;

-- The latest marks, which are not yet in those two.
CREATE TABLE new_marks (
    id         INTEGER PRIMARY KEY,
    session    INTEGER NOT NULL,
    request_id BLOB NOT NULL,
    nonce      BLOB,
    record     INTEGER
) STRICT;

CREATE TABLE memos (
    key   BLOB PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- `record` is that of the latest change. `action` comes last, since it is long and seldom read.
CREATE TABLE approvals (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    fingerprint BLOB NOT NULL,
    is_pending  INTEGER NOT NULL,
    due         INTEGER,
    record      INTEGER NOT NULL,
    document    TEXT NOT NULL,
    action      TEXT
) STRICT;

CREATE INDEX approvals_by_action ON approvals (fingerprint);
CREATE INDEX approvals_by_change ON approvals (record);
CREATE INDEX approvals_pending ON approvals (number) WHERE is_pending = 1;
CREATE INDEX approvals_due ON approvals (due) WHERE due IS NOT NULL;

-- The audit log. Every build has its tables, so that any build opens any store.
CREATE TABLE leaves (
    position       INTEGER PRIMARY KEY,
    record         INTEGER NOT NULL UNIQUE,
    hash           BLOB NOT NULL,
    request_digest BLOB,
    salt           BLOB
) STRICT;

CREATE TABLE subtrees (
    level    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    hash     BLOB NOT NULL,
    PRIMARY KEY (level, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE log_state (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    state TEXT NOT NULL
) STRICT;
