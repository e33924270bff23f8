"""Brings every rank's share to rank 0, through torch.distributed's key-value store.

Not through collectives: they need a process group, time out when the ranks finish far apart, and
can be interrupted neither by Ctrl-C nor by another rank's failure.
"""

import contextlib
import functools
import itertools
import os
import pickle
import time
from collections.abc import Iterable, Iterator
from typing import Any

from feedline._engine import exceptions
from feedline._engine.ranks import group_store, own_part_of, rank_and_size, torch_distributed

from .shares import Share

#: The store refuses a value of more than 8 MiB.
_PIECE_BYTES = 4 << 20
_SECONDS_BETWEEN_REPORTS = 0.2
_calls = itertools.count()


class Alone:
    """A job of one rank."""

    rank = 0
    ranks = 1

    def report(self, done: int) -> int:
        """Takes this rank's count of results and gives the job's. Raises if a rank has failed."""
        return done

    def wait_for_all(self, done: int) -> Iterator[int]:
        """Yields the job's count until every rank has its share."""
        yield done

    def collect(self, share: Share) -> list[Share] | None:
        """Every rank's share on rank 0, and None on the others."""
        return [share]


class _Together(Alone):
    def __init__(self, rank: int, ranks: int) -> None:
        import torch.distributed as dist

        self.rank, self.ranks = rank, ranks
        store = group_store() if dist.is_initialized() else _store(rank, ranks)
        self._store = own_part_of(store, str(next(_calls)))
        self._patience: float = store.timeout.total_seconds()
        self._reported = self._total = 0
        self._next_report = 0.0

    def report(self, done: int) -> int:
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            self._check_others()
            self._store.add("pulse", 1)
            self._total = self._store.add("done", done - self._reported)
            self._reported = done
        return self._total

    def wait_for_all(self, done: int) -> Iterator[int]:
        self._store.add("done", done - self._reported)
        self._store.set(f"computed/{self.rank}", "")
        for _ in self._until("computed", range(self.ranks)):
            yield self._store.add("done", 0)

    def collect(self, share: Share) -> list[Share] | None:
        if self.rank != 0:
            self._send(share)
            self._wait("received", [0])
            self._store.set(f"left/{self.rank}", "")
            return None
        others = range(1, self.ranks)
        shares = [share, *map(self._receive, others)]
        self._store.set("received/0", "")
        self._wait("left", others)  # Without torchrun, the store ends with this process.
        return shares

    def fail(self, error: BaseException) -> None:
        with contextlib.suppress(RuntimeError):  # The store may be what failed.
            notes = "".join(f" ({note})" for note in getattr(error, "__notes__", []))
            text = f"rank {self.rank} failed with {type(error).__name__}: {error}{notes}"
            payload = exceptions.pack(error)[2] if isinstance(error, Exception) else b""
            failure = (text, self.rank, payload if len(payload) < _PIECE_BYTES else b"")
            self._store.compare_set("failure", "", pickle.dumps(failure))

    def _send(self, share: Share) -> None:
        data = memoryview(pickle.dumps(share))
        starts = range(0, len(data), _PIECE_BYTES)
        for piece, start in enumerate(starts):
            self._store.set(f"{self.rank}/{piece}", bytes(data[start : start + _PIECE_BYTES]))
        self._store.set(f"pieces/{self.rank}", str(len(starts)))

    def _receive(self, rank: int) -> Share:
        self._wait("pieces", [rank])
        data = bytearray()
        for piece in range(int(self._store.get(f"pieces/{rank}"))):
            data += self._store.get(f"{rank}/{piece}")
            self._store.delete_key(f"{rank}/{piece}")
        share: Share = pickle.loads(data)
        return share

    def _check_others(self) -> None:
        if self._store.check(["failure"]):
            text, rank, payload = pickle.loads(self._store.get("failure"))
            cause = exceptions.unpack(payload, f"rank {rank}") if payload else None
            raise RuntimeError(text) from cause

    def _wait(self, stage: str, ranks: Iterable[int]) -> None:
        for _ in self._until(stage, ranks):
            pass

    def _until(self, stage: str, ranks: Iterable[int]) -> Iterator[None]:
        """Yields until those ranks reach that stage, for as long as any rank is at work."""
        pulse, heard = None, time.monotonic()
        for rank in ranks:
            while not self._store.check([f"{stage}/{rank}"]):
                self._check_others()
                if (latest := self._store.add("pulse", 0)) != pulse:
                    pulse, heard = latest, time.monotonic()
                elif time.monotonic() - heard > self._patience:
                    raise RuntimeError(
                        f"nothing was heard from rank {rank} for {self._patience:g} s: it has "
                        "died, or did not call parallel_test, as every rank must"
                    )
                yield
                time.sleep(0.05)


@functools.cache
def _store(rank: int, ranks: int) -> Any:
    """The one that `init_process_group()` would use, without making a group."""
    import torch.distributed as dist

    return next(dist.rendezvous("env://", rank, ranks))[0]


@contextlib.contextmanager
def joined() -> Iterator[Alone]:
    """This rank's part in the job. An error within it becomes the other ranks' error too."""
    # srun and mpirun name no place to meet, and ranks that cannot meet each compute everything.
    can_meet = torch_distributed() is not None or "MASTER_ADDR" in os.environ
    rank, ranks = rank_and_size() if can_meet else (0, 1)
    if ranks == 1:
        yield Alone()
        return
    job = _Together(rank, ranks)
    try:
        yield job
    except BaseException as error:
        job.fail(error)
        raise
