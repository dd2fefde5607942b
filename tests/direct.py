"""Running job kinds in this process, with no server or database."""

from dataclasses import dataclass, field

import orjson

from ocp_models.errors import InputError
from ocp_models.progress import silent
from ocp_models.report import Report, Table
from workers.registry import find_kind


@dataclass
class DirectTrial:
    id: int
    kind: str
    seed: int
    params: dict
    report: Report
    model: str | None = None
    error: str | None = None
    swept: dict = field(default_factory=dict)

    def __post_init__(self):
        self.state = "failed" if self.error else "succeeded"
        self.metrics = _as_stored(dict(self.report.metrics))
        self.notes = dict(self.report.notes)
        self.tables = list(self.report.tables)

    def table(self, name):
        return Table(_as_stored(self.report.tables[name].lists()))

    def arrays(self):
        return self.report.arrays


def _as_stored(value):
    return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))


class Direct:
    """`Direct(roots=lexicon, chart=inventory).run("network", lexicon="roots", features="chart")`"""

    def __init__(self, **datasets):
        self.datasets, self.trials = datasets, []

    def dataset(self, name, form):
        assert isinstance(self.datasets[name], form)
        return self.datasets[name]

    def trial(self, trial_id):
        return self.trials[trial_id - 1]

    def job(self, kind_name, /, seeds=(1,), **given):
        """Every trial of a job, whether it succeeded or failed."""
        kind = find_kind(kind_name)
        params = kind.params(**given)
        kind.check(params, self)
        return [self._run(plan) for plan in kind.expand(params, seeds, self)]

    def run(self, kind_name, /, seed=1, **given):
        """One trial, which must succeed."""
        (trial,) = self.job(kind_name, seeds=[seed], **given)
        assert trial.error is None, trial.error
        return trial

    def _run(self, plan):
        report, error = Report(), plan.refusal
        if error is None:
            try:
                (report,) = find_kind(plan.kind).run(plan.params, [plan.seed], self, silent)
                if isinstance(report, Exception):
                    raise report
            except InputError as failure:
                report, error = Report(), str(failure)
        params = plan.params.model_dump(mode="json")
        self.trials.append(
            DirectTrial(len(self.trials) + 1, plan.kind, plan.seed, params, report, plan.model, error)
        )
        return self.trials[-1]
