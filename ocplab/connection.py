"""Requests to a server: its address, the token, errors and paging."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import orjson

from ocplab.errors import NotAllowed, Refused, Unavailable, error_for
from ocplab.local import local_token, local_url

if TYPE_CHECKING:
    import httpx


class Record(dict[str, Any]):
    """A JSON object of the API, whose fields are attributes too: `job.id` is `job["id"]`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def route(*parts: object) -> str:
    """A record stands for its id."""
    return "/".join(quote(str(p["id"] if isinstance(p, dict) else p), safe="") for p in parts)


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        import httpx

        url = url or os.environ.get("OCPLAB_URL") or local_url()
        if url is None:
            raise Unavailable("No server is running here. Start one with `ocplab serve`, or set OCPLAB_URL.")
        self.url = url.rstrip("/").removesuffix("/api/v1")
        try:
            address = httpx.URL(self.url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
            raise Refused(
                f"Write the server's address in full, like http://127.0.0.1:8765, and not as '{url}'."
            )
        # The local token goes to the local server alone.
        is_local = self.url.replace("//localhost:", "//127.0.0.1:") == local_url()
        token = (token or os.environ.get("OCPLAB_TOKEN") or (is_local and local_token()) or "").strip()
        if not (token.isascii() and token.isalnum()):
            raise NotAllowed(f"Set OCPLAB_TOKEN to the token that the admin of {self.url} gave you.")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(300, connect=10),
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
            verify=address.scheme == "https",  # Loading the certificates takes longer than most commands.
        )

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def stream(
        self, method: str, path: str, query: dict[str, Any], **content: Any
    ) -> Iterator[httpx.Response]:
        import httpx

        given = {name: value for name, value in query.items() if value is not None}
        try:
            with self._http.stream(method, path, params=given, **content) as reply:
                if not reply.is_success:
                    reply.read()
                    is_ours = reply.headers.get("Content-Type") == "application/problem+json"
                    detail = (
                        reply.json()["detail"] if is_ours else f"{self.url} answered {reply.status_code}."
                    )
                    raise error_for(reply.status_code, detail)
                yield reply
        except httpx.TransportError as error:
            raise Unavailable(f"The server at {self.url} can't be reached: {error}") from error

    def call(self, method: str, path: str, query: dict[str, Any] | None = None, **content: Any) -> Record:
        with self.stream(method, path, query or {}, **content) as reply:
            try:
                return Record(orjson.loads(reply.read() or b"{}"))
            except ValueError:
                raise Unavailable(f"What answers at {self.url} isn't ocplab. Check the address.") from None

    def get(self, path: str, **query: Any) -> Record:
        return self.call("GET", path, query)

    def post(self, path: str, body: dict[str, Any], **headers: str) -> Record:
        try:
            content = orjson.dumps(body, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)
        except TypeError as error:
            raise Refused(f"A value can't be sent as JSON: {error}.") from None
        return self.call(
            "POST", path, content=content, headers={"Content-Type": "application/json", **headers}
        )

    def collect(self, path: str, most: int | None = None, **query: Any) -> Record:
        """The first page, with the `items` of the later ones added, up to `most` in all."""
        if most is not None:
            query["limit"] = min(most, 1000)
        whole = self.get(path, **query)
        while whole["next"] and (most is None or len(whole["items"]) < most):
            page = self.get(path, **query, cursor=whole["next"])
            whole["items"] += page["items"]
            whole["next"] = page["next"]
        del whole["items"][len(whole["items"]) if most is None else most :]
        return whole


def _plain(value: Any) -> list[Any]:
    """Ranges, sets and pandas series are sent as lists."""
    return list(value)
