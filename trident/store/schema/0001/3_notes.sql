-- Markdown that somebody else wrote, one row for each version of a section.
CREATE TABLE notes (
    id VARCHAR PRIMARY KEY,
    agent VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    section VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL,
    valid_until TIMESTAMPTZ
);
