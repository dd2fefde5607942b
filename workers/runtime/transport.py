"""The embedded broker: kombu's folder of messages, made safe for several processes."""

import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):  # type: ignore[misc]
    # Fanout needs a table of exchanges on disk, which kombu creates empty before it locks it.
    supports_fanout = False

    def _put(self, queue: str, payload: dict[str, Any], **_: Any) -> None:
        # kombu creates a message before it writes it, and reading an empty one kills the worker.
        draft = Path(self.data_folder_out, uuid.uuid4().hex)
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str) -> Any:
        # kombu reads a message in the machine's shared temporary folder. Here, whoever deletes it has it.
        for message in Path(self.data_folder_in).glob(f"*.{queue}.msg"):
            try:
                text = message.read_text()
                message.unlink()
                return loads(text)
            except (FileNotFoundError, ValueError):
                continue
        raise Empty


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
    # Without an event loop Celery's idle processes wait on one lock, which a killed one would keep for ever.
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        def deliver() -> None:
            with suppress(TimeoutError):
                while True:
                    self.drain_events(connection, timeout=0)

        loop.call_repeatedly(0.02, deliver)
