"""What all pages share: their place in the app, their static files, and how they report a problem."""

from functools import cache
from pathlib import Path
from zlib import crc32

from flask import Blueprint, Flask, redirect, render_template, request, send_from_directory, url_for
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from ocp_models.wording import counted
from server.access import API_DOCS, csrf_token, public
from server.operations.rights import may_change
from server.problems import problem_of, problem_reply
from server.web.pages import datasets, figures, jobs, new_job, sign_in, trials
from server.web.views import wording
from server.web.views.addresses import here
from server.web.views.job_form import parameters
from workers.registry import find_kind

_STATIC = Path(__file__).with_name("static")

web = Blueprint("web", __name__, template_folder="templates")
for module in (sign_in, datasets, new_job, jobs, trials, figures):
    web.register_blueprint(module.pages)


def add_pages(app: Flask) -> None:
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        asset=_asset,
        csrf_token=csrf_token,
        find_kind=find_kind,
        here=here,
        may_change=may_change,
        parameters=parameters,
    )
    app.jinja_env.filters.update(
        counted=counted,
        label=wording.label,
        number=wording.number,
        prose=wording.prose,
        setting=wording.setting,
    )
    app.register_blueprint(web)
    app.register_error_handler(Exception, _problem)


@web.get("/static/<name>")
@public
def static(name: str) -> Response:
    return send_from_directory(_STATIC, name, max_age=figures.YEAR)


def _asset(name: str) -> str:
    return url_for("web.static", name=name, v=_checksum(name))


@cache
def _checksum(name: str) -> int:
    return crc32((_STATIC / name).read_bytes())


def _problem(error: Exception) -> Response:
    """Programs get JSON, and people get a page."""
    if request.path.split("/")[1] in ("api", *API_DOCS):
        return problem_reply(error)
    problem = problem_of(error)
    if problem.status == 401:
        wanted = here() if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("web.sign_in.ask", next=wanted), 303)
    headers = error.get_headers() if isinstance(error, HTTPException) else None
    return Response(render_template("problem.html", problem=problem), problem.status, headers, "text/html")
