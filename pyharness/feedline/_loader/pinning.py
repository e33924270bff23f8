"""Copies batches into pinned memory on a thread of its own, while the job trains."""

import queue
import threading
from concurrent import futures
from typing import Any

import torch
from torch.utils.data._utils.pin_memory import pin_memory

from feedline._loader.jobs import Job, LoaderTimeout, Maker, Outcome

#: How long the thread waits before it looks whether it is still wanted.
_PATIENCE = 0.2


class Pinning:
    """Wraps another maker for one loop, and keeps its batches in order."""

    def __init__(self, maker: Maker) -> None:
        self.depth = maker.depth
        self._maker = maker
        self._work: queue.SimpleQueue[tuple[Any, futures.Future[Outcome]] | None] = (
            queue.SimpleQueue()
        )
        self._is_closed = threading.Event()
        device = torch.accelerator.current_device_index()
        # It must not refer to this object, whose end is its signal to stop.
        arguments = maker, self._work, self._is_closed, device
        threading.Thread(target=_pin, args=arguments, name="feedline-pin", daemon=True).start()

    def submit(self, job: Job, worker: int | None) -> futures.Future[Outcome]:
        future: futures.Future[Outcome] = futures.Future()
        self._work.put((self._maker.submit(job, worker), future))
        return future

    def wait(self, tickets: list[futures.Future[Outcome]], timeout: float) -> int:
        if not futures.wait(tickets[:1], timeout or None).done:
            raise LoaderTimeout(timeout, "the next batch has not come")
        return 0

    def take(self, ticket: futures.Future[Outcome]) -> Outcome:
        return ticket.result()

    def __del__(self) -> None:
        self._is_closed.set()
        self._work.put(None)


def pinned(outcome: Outcome) -> Outcome:
    return outcome._replace(batch=pin_memory(outcome.batch))


def _pin(maker: Maker, work: Any, is_closed: threading.Event, device: int) -> None:
    torch.accelerator.set_device_index(device)
    while not is_closed.is_set() and (item := work.get()) is not None:
        ticket, future = item
        try:
            while not is_closed.is_set() and not _is_ready(maker, ticket):
                pass
            if not is_closed.is_set():
                future.set_result(pinned(maker.take(ticket)))
        except Exception as error:
            future.set_exception(error)
        del item, ticket, future


def _is_ready(maker: Maker, ticket: object) -> bool:
    try:
        maker.wait([ticket], _PATIENCE)
    except LoaderTimeout:
        return False
    return True
