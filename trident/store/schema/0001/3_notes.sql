-- Markdown that somebody else wrote, one row for each version of a section.
CREATE TABLE notes (
    id VARCHAR PRIMARY KEY,
    agent VARCHAR NOT NULL,
    folder VARCHAR NOT NULL DEFAULT '',
    path VARCHAR NOT NULL,
    section VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL,
    valid_until TIMESTAMPTZ
);

-- The files that were read, so that an unchanged one is not opened again.
CREATE TABLE note_files (
    agent VARCHAR NOT NULL,
    folder VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    signature VARCHAR NOT NULL
);
