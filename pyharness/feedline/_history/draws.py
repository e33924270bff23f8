"""Fingerprints the random generators that loading can draw from, without changing any."""

import functools
import hashlib
import itertools
import random
import sys
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

# The search of a data set is bounded, since it may hold millions of records.
_DEEPEST, _MOST_OBJECTS, _MOST_ITEMS, _MOST_GENERATORS = 8, 2000, 32, 8
#: How far along a stream to look for a later state of it, in words.
_REACH = 1 << 17
_LEAVES = (str, bytes, int, float, type(None), np.ndarray, np.generic, types.ModuleType)
_LOADING_METHODS = ("__getitem__", "__getitems__", "__iter__", "__call__", "forward")


class _Held(NamedTuple):
    name: str
    #: Looks it up anew each time, since its owner may replace it.
    get: Callable[[], Any]


class Generators:
    """The global generators, and those that a data set and its transforms hold.

    Make it in the process that loads, since each worker has copies of its own.
    """

    def __init__(self, dataset: object) -> None:
        self._held = list(itertools.islice(_held_by(dataset), _MOST_GENERATORS))
        #: The state of each held generator that has not yet been seen to change.
        self._unused: dict[str, tuple[int, Any]] = {}
        self._used: set[str] = set()

    def snapshot(self) -> dict[str, int]:
        """A 48-bit fingerprint of each one's place in its stream, which is the same in any process.

        A held generator is left out once if its first change was to be seeded anew, as data sets
        do in `__iter__`. The state that the workers were all given then led to no draw.
        """
        states = {"numpy": np.random.get_state(legacy=False), "random": random.getstate()}
        if torch := sys.modules.get("torch"):
            states["torch"] = _state_of(torch.default_generator)
        prints = {name: _fingerprint(state) for name, state in states.items()}
        for name, get in self._held:
            if _is_generator(generator := get()):
                state = _state_of(generator)
                prints[name] = _fingerprint(state)
                if name not in self._used and self._was_seeded_anew(name, prints[name], state):
                    del prints[name]
        return prints

    def _was_seeded_anew(self, name: str, fingerprint: int, state: Any) -> bool:
        first_fingerprint, first_state = self._unused.setdefault(name, (fingerprint, state))
        if fingerprint == first_fingerprint:
            return False
        self._used.add(name)
        del self._unused[name]
        return not _leads_to(first_state, state)


def used(before: dict[str, int], after: dict[str, int]) -> dict[str, int]:
    """The fingerprints, from before, of the generators that have moved."""
    return {name: value for name, value in before.items() if after.get(name, value) != value}


def _is_generator(value: Any) -> bool:
    kind = type(value)  # Not isinstance, which would wake lazy proxies.
    if issubclass(kind, random.Random):
        return not issubclass(kind, random.SystemRandom)
    if kind is getattr(sys.modules.get("torch"), "Generator", None):
        return bool(value.device.type == "cpu")
    return issubclass(kind, np.random.RandomState | np.random.Generator | np.random.BitGenerator)


def _state_of(generator: Any) -> Any:
    """A tuple from Python, a dict from NumPy, or bytes from PyTorch."""
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.BitGenerator):
        return generator.state
    return generator.get_state().numpy()[:88].tobytes()


def _fingerprint(state: Any) -> int:
    """A few of a Mersenne twister's words and its position stand for all 624."""
    if isinstance(state, bytes):
        # The first 8 bytes are the seed as given. PyTorch uses only its low half, so two seeds
        # that differ can give one stream.
        essence = state[8:]
    elif isinstance(state, tuple):
        essence = repr((state[1][:4], state[1][-1], state[2])).encode()
    else:
        parts = [*state["state"].values(), *(v for k, v in state.items() if k != "state")]
        essence = repr([p[:4].tolist() if isinstance(p, np.ndarray) else p for p in parts]).encode()
    return int.from_bytes(hashlib.blake2b(essence, digest_size=6).digest(), "big")


def _leads_to(earlier: Any, later: Any) -> bool:
    """Whether drawing, rather than seeding, is known to have turned one state into the other."""
    if isinstance(earlier, bytes) or isinstance(later, bytes):
        return type(earlier) is type(later) and earlier[:8] == later[:8]
    try:
        stream, (first, second) = _words(earlier, _REACH), _words(later, 2)
    except (AttributeError, TypeError, ValueError):  # A kind of generator that is not NumPy's own.
        return False
    return bool(((stream[:-1] == first) & (stream[1:] == second)).any())


def _words(state: Any, count: int) -> Any:
    """What a generator in this state would give next."""
    if isinstance(state, tuple):
        *key, position = state[1]
        twister = {"key": np.array(key, np.uint32), "pos": position}
        state = {"bit_generator": "MT19937", "state": twister}
    copy = getattr(np.random, state["bit_generator"])(0)
    copy.state = {"has_uint32": 0, "uinteger": 0} | state
    return copy.random_raw(count)


def _held_by(dataset: object) -> Iterator[_Held]:
    """Breadth first, so that each generator gets its shortest name."""
    seen = {id(dataset): dataset}
    # The global ones, which a library's `rng=None` often stands for.
    seen[id(np.random.mtrand._rand)] = seen[id(random.random.__self__)] = None  # type: ignore[attr-defined]
    if torch := sys.modules.get("torch"):
        seen[id(torch.default_generator)] = None
    queue = deque([("dataset", dataset, 0)])
    while queue and len(seen) < _MOST_OBJECTS:
        path, owner, depth = queue.popleft()
        for name, get in _members(path, owner):
            member = get()
            if issubclass(type(member), _LEAVES) or id(member) in seen:
                continue
            seen[id(member)] = member
            if _is_generator(member):
                yield _Held(name, get)
            elif depth < _DEEPEST:
                queue.append((name, member, depth + 1))


def _members(path: str, owner: Any) -> Iterator[_Held]:
    """Reads only what is stored, so that none of the job's code runs."""
    kind = type(owner)
    if kind in (list, tuple):
        for index, item in enumerate(owner[:_MOST_ITEMS]):
            yield _fixed(f"{path}[{index}]", item)
    elif issubclass(kind, dict):
        for key in itertools.islice(dict.keys(owner), _MOST_ITEMS):
            if type(key) in (str, int):
                yield _Held(f"{path}[{key!r}]", functools.partial(dict.get, owner, key))
    elif kind is functools.partial:
        yield _fixed(path, owner.func)
        yield _fixed(f"{path}.args", owner.args)
        yield _fixed(f"{path}.keywords", owner.keywords)
    elif kind in (types.MethodType, types.BuiltinMethodType):
        yield _fixed(path, owner.__self__)
        yield _fixed(path, getattr(owner, "__func__", None))
    elif kind is types.FunctionType:
        yield from _names_in(path, owner)
    elif not issubclass(kind, type):
        for stored in (_attributes(owner), *map(vars, kind.__mro__[:-1])):
            for name, member in list(stored.items()):
                is_own = isinstance(stored, dict)
                if is_own or name in _LOADING_METHODS or _is_generator(member):
                    yield _Held(f"{path}.{name}", functools.partial(stored.get, name))


def _names_in(path: str, function: types.FunctionType) -> Iterator[_Held]:
    """What it closes over, and the generators and functions of its module that it names."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield _fixed(f"{path}.{name}", cell.cell_contents)
        except ValueError:  # It has not been assigned yet.
            continue
    module = function.__globals__
    for name in function.__code__.co_names:
        member = module.get(name)
        is_helper = type(member) is types.FunctionType and member.__globals__ is module
        if is_helper or _is_generator(member):
            # Not under the module's name, which differs in a spawned worker.
            yield _Held(f"global {name}", functools.partial(module.get, name))


def _attributes(owner: object) -> dict[str, Any]:
    try:
        return object.__getattribute__(owner, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def _fixed(name: str, value: object) -> _Held:
    return _Held(name, lambda: value)
