"""What a job kind is. Importing this, or any kind, loads no NumPy: heavy code is imported when it runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, TypeVar

from pydantic import Field

from ocp_models.errors import InputError
from ocp_models.progress import Progress, equal_stage
from ocp_models.settings import Settings

if TYPE_CHECKING:
    from ocp_models.arrays import Arrays
    from ocp_models.report import Report, Table

P = TypeVar("P", bound=Settings)
T = TypeVar("T")

Question = Literal["describe", "train", "fit", "compare", "decompose"]


def dataset(kind: str, description: str, *, required: bool = False) -> Any:
    """A parameter that names a dataset, which must exist and be of this kind when the job is submitted."""
    extra: dict[str, Any] = {"x-dataset": kind}
    return Field(... if required else None, description=description, max_length=200, json_schema_extra=extra)


def named_datasets(params: Settings) -> dict[str, tuple[str, str]]:
    """The kind and the name of each dataset that these parameters name, by parameter."""
    return {
        parameter: (str(extra["x-dataset"]), getattr(params, parameter))
        for parameter, field in type(params).model_fields.items()
        if isinstance(extra := field.json_schema_extra, dict)
        and "x-dataset" in extra
        and getattr(params, parameter) is not None
    }


class StoredTrial(Protocol):
    """A trial as it stands in the database. Its tables and arrays are fetched when asked for."""

    id: int
    kind: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    seed: int
    params: dict[str, Any]
    model: str | None
    """The label that the job's plan gave it."""
    swept: dict[str, Any]
    """The values of the job's swept parameters."""
    metrics: dict[str, float | None]
    notes: dict[str, str]
    tables: list[str]
    error: str | None

    def table(self, name: str) -> Table: ...

    def arrays(self) -> Arrays: ...


class Inputs(Protocol):
    """What parameters can name."""

    def dataset(self, name: str, form: type[T]) -> T:
        """The parsed dataset. It is the same object each time, so `lru_cache` can take it as a key."""

    def trial(self, trial_id: int) -> StoredTrial:
        """A trial that succeeded, or else an `InputError`."""


@dataclass(frozen=True)
class Plan:
    """One trial that a job expands into."""

    kind: str
    params: Settings
    seed: int
    model: str | None = None
    refusal: str | None = None
    """Why this trial can't run. It is stored as failed, with this reason."""


class Kind(Generic[P]):
    """A kind of job. A subclass's docstring is its help text, and it defines `run_one` or `run`."""

    name: ClassVar[str]
    title: ClassVar[str]
    question: ClassVar[Question]
    params: type[P]

    batch_size: ClassVar[int] = 1
    """How many trials that differ only in their seeds `run` likes to take at once."""
    survives_failures: ClassVar[bool] = False
    """Whether a job succeeds although some of its trials failed."""
    scores_forms: ClassVar[bool] = False
    has_parts: ClassVar[bool] = True
    """Whether its model, if it fits or trains one, has named parts for a decomposition to show."""
    files: ClassVar[tuple[str, ...]] = ()
    """The names of the files that `export` makes of a trial."""

    def check(self, params: P, inputs: Inputs) -> None:
        """On submission, quickly raise `InputError` if the data doesn't suit the parameters."""

    def expand(self, params: P, seeds: Sequence[int], inputs: Inputs) -> list[Plan]:
        """The trials for one point of a sweep. Those that can share a batch stand together."""
        return [Plan(self.name, params, seed) for seed in seeds]

    def run_one(self, params: P, seed: int, inputs: Inputs, progress: Progress) -> Report:
        raise NotImplementedError

    def run(
        self, params: P, seeds: Sequence[int], inputs: Inputs, progress: Progress
    ) -> list[Report | Exception]:
        """A result or an error for each seed. An error that is raised is the error of them all.

        What `progress` raises is no `Exception`, so it passes through.
        """
        results: list[Report | Exception] = []
        for done, seed in enumerate(seeds):
            part = equal_stage(progress, done, len(seeds))
            try:
                results.append(self.run_one(params, seed, inputs, part))
            except Exception as error:
                results.append(error)
        return results

    def summarise(self, params: Mapping[str, Any], trials: Sequence[StoredTrial]) -> Report:
        """What a job's trials, finished or not, say together. The main table is named `summary`."""
        from analysis.sweeps import Outcome, summarise_sweep

        return summarise_sweep([Outcome(t.swept, t.metrics) for t in trials if t.state == "succeeded"])

    def score(self, trial: StoredTrial, forms: Sequence[str], *, explain: bool) -> Table:
        """Each form's `form` and `score`, or with `explain` a row for each `term` of it and its `size`."""
        raise InputError(f"A trial of kind '{self.name}' doesn't score forms. Use a phonotactic model's.")

    def export(self, trial: StoredTrial, name: str, inputs: Inputs) -> str:
        """The text of one of `files`."""
        raise NotImplementedError
