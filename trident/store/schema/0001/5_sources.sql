-- How far each file, or each session of a database, has been read. No column holds conversation text.
CREATE TABLE cursors (
    source VARCHAR NOT NULL,
    signature VARCHAR NOT NULL,
    session VARCHAR NOT NULL,
    session_key VARCHAR NOT NULL,
    messages BIGINT NOT NULL,
    state VARCHAR NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);

-- Lines that could not be read, masked, so that nothing is lost.
CREATE TABLE bad_lines (
    id VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    line BIGINT NOT NULL,
    reason VARCHAR NOT NULL,
    raw VARCHAR NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL
);
