-- The tables of ../sqlite/schema.sql, column for column, which says what they hold. Ids are given
-- out by `commit_group`.

-- Its one row is also the lock that a writer holds.
CREATE TABLE store_format (version bigint NOT NULL);
INSERT INTO store_format VALUES (0);

-- The last group of commits that each process has sent, and what came of them.
CREATE TABLE writers (
    id         bytea PRIMARY KEY,
    last_group bigint NOT NULL,
    outcomes   text[] NOT NULL,
    written_at timestamptz NOT NULL
) WITH (fillfactor = 10);

CREATE TABLE sessions (
    id    bigint PRIMARY KEY,
    uuid  bytea NOT NULL UNIQUE,
    terms text NOT NULL,
    state text NOT NULL
);

-- With room on its page, a row is replaced without touching the index.
CREATE TABLE heads (
    session     bigint PRIMARY KEY,
    version     bigint NOT NULL,
    steps       bigint NOT NULL,
    hash        bytea,
    repeats     bigint NOT NULL,
    last_record bigint
) WITH (fillfactor = 50);

-- A record that fits a page is not compressed, which would be done under the lock.
CREATE TABLE records (
    id          bigint PRIMARY KEY,
    session     bigint,
    previous    bigint,
    method      text NOT NULL,
    disposition text NOT NULL,
    entry_hash  bytea,
    record      text COLLATE "C" NOT NULL,
    request     text
) WITH (toast_tuple_target = 8160);

CREATE INDEX records_not_allowed ON records (disposition, id, session) WHERE disposition <> 'allow';

CREATE TABLE requests (
    session    bigint,
    request_id bytea,
    record     bigint,
    PRIMARY KEY (session, request_id)
);

CREATE TABLE nonces (
    session bigint,
    nonce   bytea,
    PRIMARY KEY (session, nonce)
);

CREATE TABLE memos (
    key   bytea PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE approvals (
    number      bigint PRIMARY KEY,
    id          text COLLATE "C" NOT NULL UNIQUE,
    fingerprint bytea NOT NULL,
    is_pending  bigint NOT NULL,
    due         bigint,
    record      bigint NOT NULL,
    document    text NOT NULL,
    action      text
);

CREATE INDEX approvals_by_action ON approvals (fingerprint, number);
CREATE INDEX approvals_by_change ON approvals (record);
CREATE INDEX approvals_pending ON approvals (number) WHERE is_pending = 1;
CREATE INDEX approvals_due ON approvals (due) WHERE due IS NOT NULL;

CREATE TABLE leaves (
    position       bigint PRIMARY KEY,
    record         bigint NOT NULL UNIQUE,
    hash           bytea NOT NULL,
    request_digest bytea,
    salt           bytea
);

CREATE TABLE subtrees (
    level    bigint,
    position bigint,
    hash     bytea NOT NULL,
    PRIMARY KEY (level, position)
);

CREATE TABLE log_state (
    id    bigint PRIMARY KEY CHECK (id = 1),
    state text NOT NULL
);

-- SQLite's `->>`. Documents are text, since they must come back byte for byte, and PostgreSQL reads
-- no JSON that has \u0000 in it. Escaped backslashes go first, so that none is taken for that.
CREATE FUNCTION member(document text, name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(document, E'\\\\', E'\\u005c'), E'\\u0000', E'\\ufffd')::json ->> name;

CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = text, FUNCTION = member);

