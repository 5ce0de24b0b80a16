-- The files that hold Trident's entries. An empty folder stands for the agent's own, inside the home.
-- An empty plan or signature says that the file has yet to be written.
CREATE TABLE buckets (
    agent VARCHAR NOT NULL,
    folder VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    series VARCHAR NOT NULL,
    plan VARCHAR NOT NULL,
    signature VARCHAR NOT NULL,
    checksum VARCHAR NOT NULL,
    alone BOOLEAN NOT NULL -- it holds nothing but the block
);

-- The entries that each recent revision of a block held, recorded before it is written.
CREATE TABLE bucket_revisions (
    agent VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    revision VARCHAR NOT NULL,
    memory_ids VARCHAR NOT NULL
);
