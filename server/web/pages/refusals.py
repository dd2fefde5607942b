"""What a form shows beside the user's entries, instead of giving way to an error page."""

from db.errors import ConflictError, NotFoundError, QueryError
from ocp_models.errors import InputError

REFUSALS = (InputError, ConflictError, NotFoundError, QueryError)
