"""One rank of an audit: `python -m feedline._tools.audit.rank SCRATCH FOLDER RANK`."""

import importlib
import itertools
import os
import pickle
import sys
import traceback
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from feedline._history.batches import BadField, checksum, describe
from feedline._history.writer import History, length_of
from feedline._tools.audit.factory import make_loader
from feedline._tools.audit.indices import INDEX, IndexTap
from feedline._tools.audit.plan import NAME, Plan
from feedline._tools.common.child import Parent
from feedline._tools.common.errors import CommandError
from feedline._tools.common.targets import Target, explain, print_users_frames

#: Batches held at once. A loader that recycles up to this many buffers overwrites a held one.
_HELD = 16


class _Rank:
    def __init__(self, plan: Plan, history: History, loader: Any) -> None:
        self._plan = plan
        self._history = history
        self._loader = loader
        self._indices = IndexTap.on(loader) if plan.id == INDEX else None
        self._held: deque[tuple[object, dict[str, Any]]] = deque()
        self._released: list[dict[str, Any]] = []

    def run(self, hook: Callable[[Any, int], object] | None) -> None:
        for epoch in range(self._plan.epochs):
            if hook:
                hook(self._loader, epoch)
            if not self._run_epoch():
                break
        while self._held:
            self._release()
        self._history.write("rehash", held=self._released)

    def _run_epoch(self) -> bool:
        """False if the loader raised an error."""
        try:
            batches = iter(self._loader)
        except Exception as error:
            self._history.start_epoch(None)
            return self._note(error)
        length = length_of(self._loader)
        self._history.start_epoch(length)
        rows = 0
        samples: set[object] = set()
        for step in itertools.islice(itertools.count(), self._plan.steps):
            try:
                batch = next(batches)
            except StopIteration:
                self._history.stop()
                break
            except Exception as error:
                return self._note(error)
            given = self._take(batch)
            rows += len(given)
            samples.update(given)
            endless = max(rows, step) > 10_000 + 100 * len(samples) and step >= (length or 0)
            if endless and self._plan.steps is None:
                raise CommandError(
                    f"the loader has given {rows} rows of only {len(samples)} samples, and seems "
                    "endless; say how many steps make an epoch, with --steps"
                )
        return True

    def _take(self, batch: object) -> list[object]:
        id = self._plan.id if self._indices is None else self._indices.take()
        record = describe(batch, id, self._plan.valid)
        record["outputs"] = [{"checksums": [checksum(batch)]}]
        self._history.write("next", batches=[record])
        self._held.append((batch, record))
        if len(self._held) > _HELD:
            self._release()
        return list(record.get("ids") or record.get("keys", []))

    def _release(self) -> None:
        batch, record = self._held.popleft()
        now = {"outputs": [{"checksums": [checksum(batch)]}]}
        changed = now["outputs"] != record["outputs"]
        self._released.append(now | _describe_if_it_can_be(batch, self._plan) if changed else now)

    def _note(self, error: Exception) -> bool:
        traceback.print_exc()
        words = str(error).strip().rpartition("\n")[2].encode(errors="backslashreplace").decode()
        self._history.write("next", outcome="error", type=type(error).__name__, message=words)
        return False


def _describe_if_it_can_be(batch: object, plan: Plan) -> dict[str, Any]:
    try:
        return describe(batch, plan.id, None)
    except BadField:  # A recycled container may have been emptied.
        return {}


def _join_group(scratch: Path, rank: int, ranks: int) -> None:
    try:
        group = importlib.import_module("torch.distributed")
    except ImportError as error:
        raise CommandError("a gloo group needs PyTorch; install torch") from error
    group.init_process_group("gloo", f"file://{scratch}/group", rank=rank, world_size=ranks)


def run_rank(plan: Plan, folder: Path, rank: int) -> None:
    hook = plan.epoch_hook.load() if isinstance(plan.epoch_hook, Target) else plan.epoch_hook
    if isinstance(plan.factory, Target):
        plan.factory.find()  # Imports now, as the deadline starts once the history exists.
    history = History(folder, NAME, rank, ["errors", "buffers"])
    loader = make_loader(plan.factory, plan.keywords, rank, plan.ranks)
    history.open(
        loader, by_content=plan.id is None, ranks=plan.ranks, size=plan.size or 0, hold=True
    )
    _Rank(plan, history, loader).run(hook)
    history.mark_end()


def _explain(rank: int, error: Exception) -> str:
    if "process group has not been initialized" in str(error):
        return "the loader needs a process group, as under torchrun; add --gloo"
    print_users_frames(error)
    return explain(f"rank {rank}", error)


def _main() -> None:
    scratch, folder, rank = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    parent = Parent()
    problem = ""
    try:
        plan: Plan = pickle.loads((scratch / "plan").read_bytes())
        if plan.gloo:
            _join_group(scratch, rank, plan.ranks)
        run_rank(plan, folder, rank)
    except (BadField, CommandError) as error:
        problem = str(error)
    except Exception as error:
        problem = _explain(rank, error)
    parent.reply(problem=problem.encode(errors="backslashreplace").decode())
    # A normal exit would wait for the loader's threads, which may never end.
    os._exit(0)


if __name__ == "__main__":
    _main()
