-- One row a version. The versions of one statement share a thread.
CREATE TABLE memories (
    id VARCHAR PRIMARY KEY,
    thread VARCHAR NOT NULL,
    agent VARCHAR NOT NULL,
    audience VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    speaker VARCHAR NOT NULL,
    topic VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    memory_type VARCHAR NOT NULL,
    importance DOUBLE NOT NULL,
    classifier VARCHAR NOT NULL,
    valid_from TIMESTAMPTZ NOT NULL,
    due_on DATE,
    ingested_at TIMESTAMPTZ NOT NULL
);

-- All that changes about a memory, apart from its text so that updates and snapshots stay small.
CREATE TABLE memory_states (
    id VARCHAR PRIMARY KEY,
    valid_until TIMESTAMPTZ,
    status ENUM ('active', 'forgotten', 'withdrawn') NOT NULL,
    confident BOOLEAN NOT NULL,
    confirmed BOOLEAN NOT NULL,
    pinned BOOLEAN NOT NULL,
    tier ENUM ('hot', 'warm', 'cold', 'archive') NOT NULL,
    tier_since TIMESTAMPTZ NOT NULL,
    uses INTEGER NOT NULL,
    tier_uses INTEGER NOT NULL,
    tier_use_days INTEGER NOT NULL,
    last_used_at TIMESTAMPTZ,
    done_at TIMESTAMPTZ,
    erase_requested BOOLEAN NOT NULL
);

CREATE VIEW memory_versions AS SELECT * FROM memories JOIN memory_states USING (id);
CREATE VIEW current_memories AS SELECT * FROM memory_versions WHERE status = 'active' AND valid_until IS NULL;

-- Spans count characters of the message's cleaned text. An echo is a reply that repeats the memory:
-- it is no source, but it is hidden with the memory. An empty echo marks the reply that the memory corrects.
CREATE TABLE evidence (
    memory_id VARCHAR NOT NULL,
    message_id VARCHAR NOT NULL,
    span_start INTEGER NOT NULL,
    span_end INTEGER NOT NULL,
    echo BOOLEAN NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE shares (thread VARCHAR NOT NULL, agent VARCHAR NOT NULL);

-- Changes that a derived layer has yet to take in. Each layer deletes its own rows when it has.
CREATE SEQUENCE change_number;
CREATE TABLE changes (
    number BIGINT NOT NULL DEFAULT nextval('change_number'),
    layer ENUM ('index', 'markdown', 'summaries') NOT NULL,
    type ENUM ('message', 'memory', 'note', 'summary') NOT NULL,
    id VARCHAR NOT NULL
);

-- Small named values, as JSON.
CREATE TABLE marks (name VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);

CREATE TABLE audit (
    ingested_at TIMESTAMPTZ NOT NULL,
    agent VARCHAR NOT NULL,
    event VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    detail VARCHAR NOT NULL
);
