"""Gaussian priors: a constraint, μ and σ on each row."""

import re

import numpy as np

from ocp_models.data.prior import Prior
from ocp_models.errors import InputError
from ocp_models.formats.limits import MAX_COLUMNS, check_size
from ocp_models.formats.numerals import check_no_total, is_number, read_numbers
from ocp_models.formats.sheet import label
from ocp_models.formats.upload import Upload

_CONSTRAINT = re.compile("constraints?( name)?|name")
_MU = re.compile("mus?|μ|means?")
_SIGMA = re.compile("sigmas?|σ|sd|std|stdev|standard deviation")
_VARIANCE = re.compile("(sigma|σ) ?(2|²|sq|squared)|var|variance")


def parse_prior(upload: Upload) -> Prior:
    table = upload.below_title(3).without_empty_columns()
    if table.width < 3:
        raise InputError("A prior needs three columns: constraint, mu and sigma.")
    stated = upload.options.format
    words = [label(cell) for cell in table.row(0)]
    mu = next((at for at, word in enumerate(words) if _MU.fullmatch(word)), None)
    spread = next(
        (at for at, word in enumerate(words) if _SIGMA.fullmatch(word) or _VARIANCE.fullmatch(word)), None
    )
    if mu is not None and spread is not None:
        if bool(_VARIANCE.fullmatch(words[spread])) != (stated == "mgt"):
            raise InputError(
                "A column called sigma is read as σ, with no format. A column of variances s needs "
                "format=mgt, whose penalty is (w−μ)²/s. For any other variance, give its root as sigma."
            )
        others = [at for at in range(table.width) if at not in (mu, spread)]
        name = next((at for at in others if _CONSTRAINT.fullmatch(words[at])), others[0])
        upload.skip_columns(table.row(0), [name, mu, spread])
        table = table[1:].columns([name, mu, spread])
    elif table.width > 3 or not any(map(is_number, table.row(0)[1:])):
        raise table.refusal(table.filled, "a prior's header must name the columns constraint, mu and sigma.")
    elif not stated:
        raise InputError(
            "Without a header, the third column could be σ or a variance. State format=otsoft for σ, or "
            "format=mgt for the MaxEnt Grammar Tool's variance; or add the header constraint, mu, sigma."
        )
    if not len(table):
        raise InputError("The file has a header and no constraints.")
    check_size(len(table), MAX_COLUMNS, "constraints")
    cells = table.columns([1, 2])
    if not cells.codes.all():
        raise cells.refusal(~cells.filled, "each constraint needs both mu and sigma.")
    means, spreads = read_numbers(upload, cells).T
    check_no_total(table, spreads)
    sigma = np.sqrt(spreads.clip(0) / 2) if stated == "mgt" else spreads
    if (tight := sigma < 1e-100).any():
        raise table.columns([2]).refusal(tight, "sigma must be above 0. To hold a weight at mu, use 0.001.")
    upload.understood["format"] = stated or "maxent.ot"
    return Prior(table.columns([0]).distinct_names("the constraint"), means.copy(), sigma.copy())
