# The snapshot stage. Trident copies this file into its own repository, $TRIDENT_HOME/snapshots.
# `dvc repro` runs the export there. `trident snapshot create` runs the same export in its own process,
# which saves starting Python again, and records the result with `dvc commit`.
stages:
  snapshot:
    desc: Parquet exports of every table, masked copies of the markdown, and the settings without secrets
    cmd: python -m trident.snapshots.export export
    always_changed: true # the live database is no dependency: hashing it would drop DuckDB's lock
    outs:
      - export:
          persist: true # unchanged partitions are not written again
