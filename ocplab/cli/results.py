"""How a job and a trial are printed: the answer first, then the tables."""

from collections.abc import Mapping
from typing import Any

import click

from ocplab.cli.output import emit, say, show_pairs, show_rows
from ocplab.client import Client
from ocplab.connection import Record, route

GLANCE = 20
"""The rows that are printed of a table that wasn't asked for by name."""


def show_table(page: Mapping[str, Any], title: str) -> None:
    show_rows(page["items"], page["columns"], title)
    if (left := page["total"] - len(page["items"])) > 0:
        say(f"… and {left:,} more rows", "dim")


def show_trial(client: Client, trial: Record) -> None:
    say(f"Trial {trial.id} of job {trial.job}: {trial.model or trial.kind}, {trial.state}", "dim")
    say(trial.error or trial.headline, "bold")
    show_pairs(trial.metrics, "Metrics")
    for name in trial.tables[:2]:
        show_table(client.connection.get(route("trials", trial, "tables", name), limit=GLANCE), name)
    show_pairs(trial.notes, "Notes")
    if trial.tables:
        click.echo()
        say(f"Tables: {', '.join(trial.tables)}")
        say(f"See one with `ocplab show trial {trial.id} TABLE`, or save it with `ocplab export`.", "dim")


def show_job(client: Client, job: Record, *, json: bool = False) -> None:
    """A job of one trial is shown as that trial."""
    summary = client.connection.collect(route("jobs", job, "summary"))
    only = Record(client.connection.get("trials", job=job.id)["items"][0]) if job.total == 1 else None
    if json:
        return emit(job | {"summary": summary, "trial": only})
    if only:
        return show_trial(client, only)
    counts = ", ".join(f"{count:,} {state}" for state, count in job.counts.items() if count)
    say(f"Job {job.id}: {job.name or job.kind}, {job.state} ({counts})", "dim")
    if summary.headline:
        say(summary.headline, "bold")
    show_table(summary, "Summary")
    show_pairs(summary.notes, "Notes")
    click.echo()
    if more := summary.tables[1:]:
        say(f"More tables: {', '.join(more)}. See one with `ocplab show job {job.id} TABLE`.")
    say(f"List its trials with `ocplab trials --job {job.id}`.", "dim")
