-- Children are the ids of messages or of lower summaries. A row with no text waits to be built again.
CREATE TABLE summaries (
    id VARCHAR PRIMARY KEY,
    agent VARCHAR NOT NULL,
    audience VARCHAR NOT NULL,
    level VARCHAR NOT NULL,
    conversation VARCHAR NOT NULL,
    day DATE NOT NULL,
    text VARCHAR NOT NULL,
    writer VARCHAR NOT NULL,
    children VARCHAR[] NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    ingested_at TIMESTAMPTZ NOT NULL,
    digest VARCHAR NOT NULL DEFAULT '',
    model_due TIMESTAMPTZ
);
