"""Pages of results, and the cursors between them."""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import orjson
from pydantic import Field, TypeAdapter

from db.errors import QueryError
from db.models import LARGEST_ID

T = TypeVar("T")

Position = Annotated[int, Field(ge=0, le=LARGEST_ID)]
POSITION: TypeAdapter[int] = TypeAdapter(Position)


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """The cursor of the next page, or null on the last."""


def page_of(items: list[T], limit: int, position: Callable[[T], Any]) -> Page[T]:
    """`items` holds one more than the limit if there is a next page."""
    return Page(items[:limit], write_cursor(position(items[limit - 1])) if len(items) > limit else None)


def every_item(fetch: Callable[[str | None], Page[T]], cursor: str | None = None) -> Iterator[T]:
    """Follow the cursors, holding one page at a time."""
    while True:
        page = fetch(cursor)
        yield from page.items
        if (cursor := page.next) is None:
            return


def write_cursor(position: object) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(position)).decode().rstrip("=")


def read_cursor(cursor: str, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise QueryError("cursor: pass the `next` of the page before, with the same query.") from None
