"""Submitting jobs, stopping them, and saying what they found."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection

from db import jobs, trials
from db.database import Database
from db.errors import NotFoundError
from db.jobs import JobRecord
from db.members import MemberRecord
from ocp_models.report import Report, Table
from server.lab import Lab
from server.operations.rights import check_may_change
from workers import submission
from workers.registry import find_kind
from workers.request import JobRequest
from workers.stored import SavedTrial


def find(lab: Lab, job_id: int) -> JobRecord:
    with lab.database.reading() as connection:
        return jobs.get(connection, job_id)


def submit(lab: Lab, member: MemberRecord, request: JobRequest, key: str | None = None) -> JobRecord:
    """Repeating a request with the same `key` gives the job that it first made."""
    return _announce(lab, submission.submit(lab.database, request, member.id, key))


def cancel(lab: Lab, member: MemberRecord, job_id: int) -> JobRecord:
    _change(lab, member, job_id, jobs.cancel)
    return find(lab, job_id)


def retry(lab: Lab, member: MemberRecord, job_id: int) -> JobRecord:
    _change(lab, member, job_id, jobs.retry)
    return _announce(lab, job_id)


def delete(lab: Lab, member: MemberRecord, job_id: int) -> None:
    _change(lab, member, job_id, jobs.remove)


def _change(lab: Lab, member: MemberRecord, job_id: int, change: Callable[[Connection, int], None]) -> None:
    with lab.database.writing() as connection:
        check_may_change(member, jobs.get(connection, job_id).owner)
        change(connection, job_id)


def _announce(lab: Lab, job_id: int) -> JobRecord:
    job = find(lab, job_id)
    if wanted := min(job.counts["queued"], lab.live_workers()):  # A worker that starts later looks by itself.
        lab.broker.wake(wanted)
    return job


def summary(lab: Lab, job: JobRecord) -> Report:
    """What the trials that have finished so far say together."""
    finished = tuple(job.counts[state] for state in ("succeeded", "failed", "cancelled"))
    return _summary(lab.database, job.id, job.created, finished)


@lru_cache(maxsize=16)
def _summary(database: Database, job_id: int, created: datetime, finished: tuple[int, ...]) -> Report:
    """`created` and `finished` only tell the cache when the answer may have changed."""
    with database.reading() as connection:
        job = jobs.get(connection, job_id)
        saved = [SavedTrial(**vars(trial), database=database) for trial in trials.of_job(connection, job_id)]
    return find_kind(job.kind).summarise(job.params, saved)


def summary_table(report: Report, name: str) -> Table:
    if name not in report.tables:
        raise NotFoundError(f"The summary has no table '{name}'. It has {', '.join(report.tables)}.")
    return report.tables[name]
