"""The whole of a run: train, time, score, report and export."""

import logging

from export.assemble import export_checkpoints
from export.checkpoint import Record
from training.becker import results
from training.becker.plan import Plan
from training.becker.report import write_report
from training.jobs.runner import run_jobs
from training.networks.architectures import ARCHITECTURES
from training.reproduction.page import write_results
from training.reproduction.request import Request

log = logging.getLogger(__name__)


def reproduce(request: Request) -> Record:
    """Returns the results: none if it was asked only to train."""
    plan = Plan.make(request)
    run_jobs(plan.jobs(), request.processes)
    if request.train_only:
        return {}
    log.info("Timing inference, one network at a time. Keep the machine idle.")
    run_jobs(plan.timing_jobs(), processes=1)
    found = results.collect(plan)
    write_results(found, request.out, write_report)
    for name, keys in found["models"].items():
        _export(plan, name, keys)
    return found


def _export(plan: Plan, name: str, keys: list[str]) -> None:
    log.info("Exporting %s", name)
    networks = " + ".join(ARCHITECTURES[key].name for key in keys)
    profile = plan.request.profile
    made_by = f"python -m training.reproduce becker --profile {profile}"
    if plan.request.bfloat16:
        made_by += " --bfloat16"
    export_checkpoints(
        [plan.checkpoint("murg", key, plan.seeds[0]) for key in keys],
        plan.request.out / "models" / name,
        f"{networks}, from the MURG Random Split of Becker et al. 2021, profile {profile}.",
        command=made_by,
    )
