-- Text is never updated, because DuckDB rewrites a row group to do it. What changes is an enum, a flag or a time.
CREATE TABLE messages (
    id VARCHAR PRIMARY KEY,
    agent VARCHAR NOT NULL,
    audience VARCHAR NOT NULL,
    conversation VARCHAR NOT NULL,
    conversation_kind VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    source_id VARCHAR NOT NULL,
    parent_source_id VARCHAR,
    role VARCHAR NOT NULL,
    speaker VARCHAR NOT NULL,
    by_owner BOOLEAN NOT NULL,
    tool VARCHAR,
    time TIMESTAMPTZ NOT NULL,
    raw VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL,
    visibility ENUM ('current', 'retracted', 'deleted') NOT NULL DEFAULT 'current',
    classification ENUM ('pending', 'provisional', 'done', 'set_aside') NOT NULL DEFAULT 'pending',
    owed_to_model BOOLEAN NOT NULL DEFAULT false
);
