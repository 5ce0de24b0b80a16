"""The checks, in the order in which they run."""

from trident.health.checks import index, machine, markdown, models, openclaw, services, snapshots, sources, store
from trident.health.checks.definition import Check

CHECKS = {
    each.name: each
    for module in (machine, store, models, index, markdown, sources, snapshots, services, openclaw)
    for each in vars(module).values()
    if isinstance(each, Check)
}
