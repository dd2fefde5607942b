"""A job's progress bar, in a terminal or a notebook."""

from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ocplab.connection import Record


def shown(states: Iterator[Record]) -> Iterator[Record]:
    """Pass on a job's states, drawing each on standard error."""
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("", total=1)
        for job in states:
            done = job.total - job.counts["queued"] - job.counts["running"]
            description = f"Job {job.id}, {job.state}: {done:,} of {job.total:,} trials"
            bar.update(task, completed=job.progress, description=description)
            yield job
