-- These three are the structs of commit.rs.
CREATE TYPE memo_row AS (key bytea, value text);

CREATE TYPE approval_row AS (
    id text, fingerprint bytea, is_pending bigint, due bigint, document text, action text
);

CREATE TYPE commit_row AS (
    session bytea, request_id bytea, nonce bytea,
    version_read bigint, terms text, state text,
    version bigint, steps bigint, hash bytea, repeats bigint,
    memos_read memo_row[], memos_written memo_row[], approvals approval_row[],
    method text, disposition text, entry_hash bytea, record text, request text
);

-- Applies each commit whose conditions hold, and says what came of each.
--
-- A group is applied at most once, and only before any later one of its writer. So a writer that
-- got no answer sends the same number with no commits: it learns what came of the group, or else
-- makes sure that nothing will.
CREATE FUNCTION commit_group(
    known_format bigint, writer bytea, group_number bigint, commits commit_row[]
) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    results   text[];
    c         commit_row;
    memo      memo_row;
    approval  approval_row;
    own       record;  -- the commit's session
    newest    bigint;  -- the last id in `records`
    appended  bigint;  -- the id of the commit's record
BEGIN
    -- A reload or a failover can change it under a Guardian that is running.
    IF current_setting('fsync') <> 'on' THEN
        RAISE 'the database''s `fsync` must be on, or an answered decision could be lost';
    END IF;
    -- A pooler in transaction mode may run this on a connection that link.rs has not set up.
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')
        OR current_setting('transaction_isolation') <> 'read committed'
    THEN
        RAISE 'the connection has lost its settings; a pooler must be in session mode';
    END IF;
    -- Each later statement sees all that the lock's last holder wrote.
    PERFORM FROM store_format WHERE version = known_format FOR UPDATE;
    IF NOT FOUND THEN
        RAISE 'a newer acs has changed the format of the store; upgrade acs';
    END IF;
    SELECT outcomes INTO results FROM writers WHERE id = writer AND last_group >= group_number;
    IF FOUND THEN
        RETURN results;
    END IF;
    results := '{}';
    SELECT coalesce(max(id), 0) INTO newest FROM records;

    <<each_commit>>
    FOREACH c IN ARRAY commits LOOP
        SELECT id, version, last_record, CASE
            WHEN EXISTS (SELECT FROM requests r WHERE r.session = s.id AND r.request_id = c.request_id)
                THEN 'replayed_request_id'
            WHEN EXISTS (SELECT FROM nonces n WHERE n.session = s.id AND n.nonce = c.nonce)
                THEN 'replayed_nonce'
            END AS replayed
        INTO own FROM sessions s JOIN heads ON session = id WHERE uuid = c.session;

        IF own.replayed IS NOT NULL THEN
            results := results || own.replayed;
            CONTINUE;
        END IF;
        IF (own.id IS NOT NULL) <> (c.session IS NOT NULL AND c.terms IS NULL)
            OR c.version_read IS NOT NULL AND own.version IS DISTINCT FROM c.version_read
        THEN
            results := results || 'conflict'::text;
            CONTINUE;
        END IF;
        FOREACH memo IN ARRAY c.memos_read LOOP
            IF (SELECT value FROM memos WHERE key = memo.key) IS DISTINCT FROM memo.value THEN
                results := results || 'conflict'::text;
                CONTINUE each_commit;
            END IF;
        END LOOP;

        IF c.terms IS NOT NULL THEN
            INSERT INTO sessions SELECT coalesce(max(id), 0) + 1, c.session, c.terms, c.state
                FROM sessions RETURNING id INTO own.id;
            INSERT INTO heads VALUES (own.id, c.version, c.steps, c.hash, c.repeats, NULL);
        ELSIF c.state IS NOT NULL THEN
            UPDATE sessions SET state = c.state WHERE id = own.id;
        END IF;
        appended := NULL;
        IF c.record IS NOT NULL THEN
            newest := newest + 1;
            appended := newest;
            INSERT INTO records VALUES (
                appended, own.id, own.last_record, c.method, c.disposition, c.entry_hash, c.record, c.request
            );
        END IF;
        IF c.version IS NOT NULL THEN
            UPDATE heads SET version = c.version, steps = c.steps, hash = c.hash, repeats = c.repeats,
                last_record = coalesce(appended, last_record) WHERE session = own.id;
        ELSIF appended IS NOT NULL THEN
            UPDATE heads SET last_record = appended WHERE session = own.id;
        END IF;
        IF own.id IS NOT NULL AND c.request_id IS NOT NULL THEN
            INSERT INTO requests VALUES (own.id, c.request_id, appended);
            INSERT INTO nonces SELECT own.id, c.nonce WHERE c.nonce IS NOT NULL;
        END IF;
        FOREACH memo IN ARRAY c.memos_written LOOP
            IF memo.value IS NULL THEN
                DELETE FROM memos WHERE key = memo.key;
            ELSE
                INSERT INTO memos VALUES (memo.key, memo.value)
                    ON CONFLICT (key) DO UPDATE SET value = excluded.value;
            END IF;
        END LOOP;
        FOREACH approval IN ARRAY c.approvals LOOP
            INSERT INTO approvals
                SELECT coalesce(max(number), 0) + 1, approval.id, approval.fingerprint,
                    approval.is_pending, approval.due, appended, approval.document, approval.action
                FROM approvals
                ON CONFLICT (id) DO UPDATE SET is_pending = excluded.is_pending, due = excluded.due,
                    record = excluded.record, document = excluded.document, action = excluded.action;
        END LOOP;
        results := results || 'durably'::text;
    END LOOP;

    INSERT INTO writers VALUES (writer, group_number, results, now())
        ON CONFLICT (id) DO UPDATE SET last_group = group_number, outcomes = results, written_at = now();
    IF group_number = 1 THEN
        DELETE FROM writers WHERE written_at < now() - interval '30 days';
    END IF;
    RETURN results;
END
$$;
