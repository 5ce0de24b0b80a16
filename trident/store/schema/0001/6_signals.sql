-- Hashes under which a memory is found by statements that may repeat or replace it. Every version has key 0.
CREATE TABLE memory_keys (memory_id VARCHAR NOT NULL, key UINTEGER NOT NULL, ingested_at TIMESTAMPTZ NOT NULL);

-- The graph hangs on memories, so it shares their audience, their dates and their forgetting.
CREATE TABLE entities (
    memory_id VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    type VARCHAR NOT NULL,
    aliases VARCHAR[] NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE relations (
    memory_id VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    predicate VARCHAR NOT NULL,
    object VARCHAR NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);

-- Who read a message, as a hash of the model and its prompt, so that a backfill never pays for it twice.
CREATE TABLE model_reads (message_id VARCHAR NOT NULL, reader VARCHAR NOT NULL, ingested_at TIMESTAMPTZ NOT NULL);

CREATE TABLE model_failures (message_id VARCHAR NOT NULL, failures INTEGER NOT NULL, retry_at TIMESTAMPTZ NOT NULL);

-- Answers that were paid for and are not applied yet, as JSON.
CREATE TABLE model_answers (id VARCHAR NOT NULL, answer VARCHAR NOT NULL);

CREATE TABLE model_calls (
    model VARCHAR NOT NULL,
    purpose VARCHAR NOT NULL,
    day DATE NOT NULL,
    own_budget BOOLEAN NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);
