"""Under `feedline watch`: decides which history each loop of any loader belongs to."""

import functools
import itertools
import json
import os
import re
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import datasets, frameworks, intent, launchers, loops, purpose, taps
from .declaring import alone, with_intent
from .describing import Fields, reads_everything
from .following import Follower, Loop, followers
from .looks import Looks
from .patching import warn
from .recorder import Recorder
from .recording import shuffles_itself, workload_of
from .writer import History, path_of

#: A loop that has not trained by this step does not. A job may fetch a few batches ahead.
_TRIAL_STEPS = 4


@dataclass(frozen=True)
class _Sight:
    """What was seen of a loader as a loop began."""

    workload: dict[str, Any]
    #: The class of its data set.
    label: str
    #: Equal for loaders over the same data, though each epoch makes a new data set.
    data: tuple[object, ...]
    dataset: Callable[[], object]
    is_stream: bool
    reads_everything: bool
    shuffles_itself: bool


@dataclass(eq=False)
class _Track:
    """One history."""

    recorder: Recorder
    #: What a new loader must share with the last one to continue the history.
    key: tuple[object, ...]
    last_loop: Loop
    dataset: Callable[[], object]
    #: Whether all its loops may only have prepared for training.
    is_presumed: bool = True


class _Job:
    def __init__(self, settings: Path) -> None:
        declared = json.loads(settings.read_bytes())
        self.intent: dict[str, Any] = declared["intent"]
        self.size: int | None = declared["size"]
        self._fields = Fields(**declared["fields"], are_required=False)
        self.tracks: list[_Track] = []
        self.looks = Looks(settings.parent)
        #: Those of all its loaders.
        self.steps = 0
        self.has_trained = False
        self._folder = settings.parent
        self._histories: list[History] = []
        os.register_at_fork(after_in_child=self._forget)

    def adopt(self, loader: Any) -> Follower | None:
        follower = followers.get(loader)
        if follower and any(type(each) is _Watcher for each in follower.listeners):
            return follower
        try:
            data = sys.modules.get("torch.utils.data")
            if not (data and data.get_worker_info()):
                follower = follower or Follower(loader, self._fields)
                follower.listeners.append(_Watcher(self))
        except Exception as error:
            warn(f"feedline cannot watch this {type(loader).__name__}: {error!r}")
        return follower

    def make_history(self, stem: str, rank: int) -> History:
        """Under the first such name that neither this process nor another is using."""
        for number in itertools.count(1):
            name = f"{stem}-{number}" if number > 1 else stem
            path = path_of(self._folder, name, rank)
            if not any(each.path == path and each.is_open for each in self._histories):
                with suppress(FileExistsError):
                    self._histories.append(History(self._folder, name, rank, continues=True))
                    return self._histories[-1]
        raise AssertionError

    def note_training(self) -> None:
        """Takes back the loops that only prepared for it, as by computing a mean."""
        self.has_trained = True
        for track in self.tracks[:]:
            if track.is_presumed and track.recorder.loop is None:
                track.recorder.withdraw()
                self.tracks.remove(track)

    def _forget(self) -> None:
        """A rank that is forked keeps histories of its own."""
        self.tracks, self._histories = [], []


@functools.cache
def begin(settings: str) -> None:
    loops.adopt = _Job(Path(settings)).adopt
    frameworks.patch()


class _Watcher:
    """One loader's listener. It holds a loop's first steps back until it knows their purpose."""

    def __init__(self, job: _Job) -> None:
        self._job = job
        self._tracks: dict[tuple[object, ...], _Track] = {}
        self._recorder: Recorder | None = None
        self._undecided: Loop | None = None
        self._held: list[dict[str, Any]] = []
        self._nodes_before = 0
        self._has_no_gradients = False
        self._others: dict[_Track, tuple[Loop, int]] = {}

    def prepare(self, loop: Loop, loader: Any) -> None:
        workload = workload_of(loop.follower, loader, *launchers.rank_and_size())
        loop.follower.describer.hashes_beside_ids |= "replicas" in self._job.intent
        if intent.pads_as_documented(loader):
            workload["stock_padding"] = True
        inner = taps.dataloader_in(loader)
        dataset = getattr(loader if inner is None else inner, "dataset", None)
        dataset = getattr(loader, "__wrapped__", loader) if dataset is None else dataset
        size = len(dataset) if inner is not None and datasets.is_map_style(dataset) else None
        weights = tuple(workload.get("intent", {}).get("weights", ()))
        loop.notes[self] = _Sight(
            workload,
            label=re.sub(r"\W", "", type(datasets.layers_of(dataset)[-1]).__name__)[:100],
            data=(size, hash(weights), datasets.texts_of(dataset)),
            dataset=weakref.ref(dataset) if type(dataset).__weakrefoffset__ else lambda: None,
            is_stream=size is None,
            reads_everything=inner is not None and reads_everything(inner),
            shuffles_itself=shuffles_itself(loader, workload),
        )

    def start(self, loop: Loop) -> None:
        self._recorder, self._held = None, []
        is_wanted = self in loop.notes and not loop.caller.is_sanity_check
        self._undecided = loop if is_wanted else None
        self._nodes_before = purpose.autograd_nodes()
        self._has_no_gradients = purpose.gradients_are_off()
        self._others = {t: (t.last_loop, t.last_loop.steps) for t in self._job.tracks}

    def step(self, loop: Loop, record: dict[str, Any]) -> None:
        self._job.steps += 1
        if loop is self._undecided:
            if self._has_trained() and self._may_be_skipping(loop):
                self._pass_over_skipped()
            self._held.append(record)
            if loop.steps > 1 and self._is_clear(loop):
                self._decide(loop)
        elif self._recorder:
            self._recorder.step(loop, record)

    def end(self, loop: Loop) -> None:
        if loop is self._undecided and not loop.is_peek:
            self._decide(loop)
        if loop is self._undecided:
            self._undecided = None
            self._note_look(loop)
        elif self._recorder:
            self._recorder.end(loop)
        for track in self._tracks.values():
            track.is_presumed &= track.last_loop is not loop or not self._has_trained()

    def pause(self) -> None:
        """The histories are judged only once the job is over."""

    def save(self, state: str) -> None:
        if self._undecided and (self._undecided.steps > 1 or self._has_trained()):
            self._decide(self._undecided)
        tracks = [track for (evaluates, _), track in self._tracks.items() if not evaluates]
        for track in tracks[-1:]:
            if self in track.last_loop.notes:  # Otherwise a newer loader has taken its place.
                track.recorder.save(state)

    def gather(self, members: dict[str, Any]) -> None:
        if self._recorder:
            self._recorder.gather(members)

    def give_up(self) -> None:
        rank, _ = launchers.rank_and_size()
        make_history = functools.partial(self._job.make_history, "unrecorded", rank)
        (self._recorder or Recorder(make_history, evaluates=False)).give_up()

    def _note_look(self, loop: Loop) -> None:
        sight: _Sight = loop.notes[self]
        may_train = not self._has_no_gradients and loop.caller.role in (None, "train")
        if may_train and self._held and sight.workload["rank"] == 0:
            workload = self._workload(loop, sight, evaluates=False)
            self._job.looks.add(loop, sight.label, workload, self._held[0], self._job.steps)

    def _has_trained(self) -> bool:
        return not self._has_no_gradients and purpose.autograd_nodes() > self._nodes_before

    def _may_only_prepare(self, loop: Loop) -> bool:
        """Once the job has trained, a loop that has no name and does not train is an evaluation."""
        role = loop.caller.role
        is_early = role is None and not self._job.has_trained
        return not self._has_trained() and (is_early or role == "train")

    def _may_be_skipping(self, loop: Loop) -> bool:
        """A resumed job may reach its place by taking batches and leaving them unused."""
        is_first = not self._tracks and not loop.restored
        return is_first and bool(frameworks.loaded_checkpoint) and not self._has_no_gradients

    def _pass_over_skipped(self) -> None:
        """Keeps only the batch that was trained on, unless the others may have been read ahead."""
        if len(self._held) > 2 and not self._reads_ahead():
            del self._held[:-1]

    def _reads_ahead(self) -> bool:
        """Hugging Face's Trainer takes all the batches of an optimiser's step at once."""
        return "transformers.trainer" in sys.modules

    def _is_clear(self, loop: Loop) -> bool:
        if self._has_trained() or self._has_no_gradients:
            return True
        if self._may_be_skipping(loop) and loop.caller.role in (None, "train"):
            return False
        return loop.caller.role == "train" or loop.steps >= _TRIAL_STEPS

    def _evaluates(self, loop: Loop) -> bool:
        if self._has_trained():  # Or it evaluates, and has left gradients on.
            is_in_order = loop.notes[self].workload.get("sequential", False)
            return is_in_order and loop.caller.role not in (None, "train")
        if loop.steps <= 1 and (False, loop.notes[self].data) in self._tracks:
            return self._has_no_gradients  # It had no chance to train, as in its earlier loops.
        if loop.caller.role is None:  # If so, the job has a model, and this loop does not train it.
            return self._has_no_gradients or self._nodes_before > 0
        return self._has_no_gradients or loop.caller.role != "train"

    def _decide(self, loop: Loop) -> None:
        held, self._held, self._undecided = self._held, [], None
        sight: _Sight = loop.notes[self]
        evaluates = self._evaluates(loop)
        workload = self._workload(loop, sight, evaluates)
        role = loop.caller.role
        if role is None or evaluates == (role == "train"):
            role = "eval" if evaluates else "train"
        stem = f"{role}-{sight.label}"
        if self._has_trained() and not evaluates:
            self._job.note_training()
        self._tracks = {key: each for key, each in self._tracks.items() if each in self._job.tracks}
        training = self._tracks.get((False, sight.data))
        if evaluates and training and not training.is_presumed:
            return  # A pass over the training loader, as for batch norm, owes nothing of its own.
        if evaluates and sight.reads_everything and workload["ranks"] > 1:
            # Each rank evaluates all by itself, or only rank 0 does. Neither is a fault.
            if workload["rank"]:
                return
            stem, workload = f"{stem}-alone", {"size": sight.data[0]} | alone(workload)
        track = self._tracks.get((evaluates, sight.data))
        if track is None:
            key = stem, sight.data
            make_history = functools.partial(self._job.make_history, stem, workload["rank"])
            track = self._predecessor(loop, key, evaluates)
            if track is None:
                track = _Track(
                    Recorder(make_history, evaluates=evaluates), key, loop, sight.dataset
                )
                self._job.tracks.append(track)
            self._tracks[evaluates, sight.data] = track
        track.last_loop, track.dataset = loop, sight.dataset
        track.is_presumed &= self._may_only_prepare(loop)
        self._recorder = track.recorder
        # Only a stock sampler says its size, and none can start in the middle.
        is_stock = "size" in sight.workload and not (sight.is_stream or loop.follower.size)
        track.recorder.start(loop, workload, is_whole=is_stock and len(held) == loop.steps)
        for record in held:
            track.recorder.step(loop, record)

    def _workload(self, loop: Loop, sight: _Sight, evaluates: bool) -> dict[str, Any]:
        workload = sight.workload | loop.follower.describer.identity()
        if purpose.is_cycled(loop.iterator(), loop.caller):
            workload["use"] = "cycled"
        declared = self._job.intent | loop.follower.intent
        if evaluates:
            # Its order matters to nobody, and the options describe the training data.
            workload |= {"shuffle": False, "sequential": True}
            declared = {name: declared[name] for name in declared.keys() & {"replicas"}}
        else:
            workload |= {"shuffle": True} if sight.shuffles_itself else {}
            workload |= {"size": self._job.size} if self._job.size else {}
        return with_intent(workload, declared)

    def _predecessor(self, loop: Loop, key: tuple[object, ...], evaluates: bool) -> _Track | None:
        """The history of the loader that this one replaces, as when each epoch makes its own."""
        sight: _Sight = loop.notes[self]
        for track in self._job.tracks:
            last = track.last_loop
            runs_beside = self._others.get(track) != (last, last.steps)
            # Streams have no size to tell one set of evaluation data from the next.
            other = track.dataset() if evaluates and sight.is_stream else None
            is_another = other is not None and other is not sight.dataset()
            follows = loop.restored or loop.caller.lines == last.caller.lines
            if track.key == key and follows and not runs_beside and not is_another:
                return track
        return None
