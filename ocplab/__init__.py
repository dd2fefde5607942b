"""The command line and the Python client."""

from ocplab.client import Client
from ocplab.errors import Conflict, JobFailed, NotAllowed, NotFound, OcplabError, Refused, Unavailable

__all__ = [
    "Client",
    "Conflict",
    "JobFailed",
    "NotAllowed",
    "NotFound",
    "OcplabError",
    "Refused",
    "Unavailable",
]
