"""The worker, as a child process: it deploys prefect.yaml, asks for the jobs that are due, and serves the pool."""

import asyncio
import sys
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.utilities.processutils import command_to_string
from prefect.workers.process import ProcessWorker

from trident.home import Home
from trident.runtime.children import Ready
from trident.runtime.deployments import CATCH_UP_TAG, TAG, Deployment, load_deployments
from trident.runtime.locks import WORKER_LOCK
from trident.runtime.overdue import overdue_jobs


def work(home: Home, ready: Ready) -> None:
    pool = home.settings.prefect.work_pool
    with get_client(sync_client=True) as client:
        template = ProcessWorker.get_default_base_job_template()
        client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template), overwrite=True)
        deployments = load_deployments(home)
        ids = {name: _deploy(client, home, deployment) for name, deployment in deployments.items()}
        first = ["sync"] if deployments["sync"].cron else []  # a new user need not wait a quarter of an hour
        for name in dict.fromkeys(first + [job.name for job in overdue_jobs(home)]):
            client.create_flow_run_from_deployment(ids[name], tags=[CATCH_UP_TAG])
    with home.lock(WORKER_LOCK):
        ready(pool)
        asyncio.run(ProcessWorker(pool, name=TAG).start())


def _deploy(client: SyncPrefectClient, home: Home, deployment: Deployment) -> UUID:
    flow = deployment.load_flow()
    crons = [CronSchedule(cron=deployment.cron, timezone=home.settings.timezone)] if deployment.cron else []
    return client.create_deployment(
        client.create_flow(flow),
        deployment.name,
        description=flow.description,
        entrypoint=deployment.entrypoint,
        parameters=deployment.parameters,
        parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
        enforce_parameter_schema=True,
        schedules=[DeploymentScheduleCreate(schedule=cron) for cron in crons],
        tags=[TAG],
        pull_steps=[],
        work_pool_name=home.settings.prefect.work_pool,
        # With a command named, the worker starts one process for a run and not two.
        job_variables={
            "command": command_to_string([sys.executable, "-m", "prefect.engine"]),
            "working_dir": str(home.prefect),
        },
    )
