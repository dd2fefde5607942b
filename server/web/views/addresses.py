"""A page's state is in its address, so that every view can be shared."""

from urllib.parse import quote, urlencode

from flask import request


def here(**changes: object) -> str:
    """The present address with some arguments changed. Empty ones are left out."""
    arguments = request.args.to_dict(flat=False) | {name: [value] for name, value in changes.items()}
    pairs = [(name, value) for name, values in arguments.items() for value in values if value]
    return quote(request.script_root + request.path) + (f"?{urlencode(pairs)}" if pairs else "")
