# `trident up` deploys this file, in the user's time zone and with [schedules] from trident.toml on top.
# There are no concurrency limits, because a killed run would hold its slot for minutes. File locks do that job.
name: trident
pull: [] # the flows are installed, so there is no code to fetch

definitions:
  pool: &pool
    name: trident

deployments:
  - name: sync
    entrypoint: trident.flows.pipeline.sync
    work_pool: *pool
    parameters: { snapshot_daily: true }
    schedules: [{ cron: "*/15 * * * *" }]

  - name: backup
    entrypoint: trident.flows.upkeep.backup
    work_pool: *pool
    schedules: [{ cron: "20 4 * * *" }]

  - name: upkeep
    entrypoint: trident.flows.upkeep.upkeep
    work_pool: *pool
    schedules: [{ cron: "50 3 * * *" }]

  - name: pre-update-snapshot
    entrypoint: trident.flows.upkeep.pre_update_snapshot
    work_pool: *pool
    schedules: [{ cron: "0 2 * * SUN" }]

  - name: heartbeat
    entrypoint: trident.flows.routines.heartbeat
    work_pool: *pool
    schedules: [{ cron: "5-59/15 * * * *" }]

  - name: decay
    entrypoint: trident.flows.routines.decay
    work_pool: *pool
    schedules: [{ cron: "10 */6 * * *" }]

  - name: briefing
    entrypoint: trident.flows.routines.briefing
    work_pool: *pool
    schedules: [{ cron: "0 6 * * *" }]

  - name: reflection
    entrypoint: trident.flows.routines.reflection
    work_pool: *pool
    schedules: [{ cron: "0 16 * * FRI" }]

  # On demand.
  - { name: backfill, entrypoint: trident.flows.pipeline.backfill, work_pool: *pool }
  - { name: rebuild, entrypoint: trident.flows.pipeline.rebuild, work_pool: *pool }
  - { name: health-check, entrypoint: trident.flows.health.health_check, work_pool: *pool }
  - { name: ingest, entrypoint: trident.flows.layers.ingest, work_pool: *pool }
  - { name: classify, entrypoint: trident.flows.layers.classify, work_pool: *pool }
  - { name: summarise, entrypoint: trident.flows.layers.summarise, work_pool: *pool }
  - { name: render, entrypoint: trident.flows.layers.render, work_pool: *pool }
  - { name: embed, entrypoint: trident.flows.layers.embed, work_pool: *pool }
  - { name: snapshot, entrypoint: trident.flows.layers.snapshot, work_pool: *pool }
