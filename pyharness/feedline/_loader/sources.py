"""Finds, saves and restores what a sampler's or a stream's next indices depend on."""

import copy
from typing import Any

from feedline._loader import generators, samplers, states


class Snapshot:
    """The state of a loader's generators, and of its samplers' epochs and `state_dict()`."""

    def __init__(self, sources: "Sources") -> None:
        self.generators = {
            name: generators.state_of(each) for name, each in sources.generators().items()
        }
        self.epochs = {name: each.epoch for name, each in sources.with_epochs().items()}
        self.samplers = {
            name: copy.deepcopy(each.state_dict()) for name, each in sources.stateful().items()
        }

    def changed_since(self, earlier: "Snapshot") -> set[str]:
        return {
            name
            for name, state in self.generators.items()
            if name not in earlier.generators
            or generators.as_bytes(state) != generators.as_bytes(earlier.generators[name])
        }

    def stored(self, names: set[str]) -> states.Sources:
        """With only these of the generators, as each takes some kilobytes."""
        packed = {n: generators.pack(s) for n, s in self.generators.items() if n in names}
        return states.Sources(packed, self.epochs, self.samplers)


class Sources:
    def __init__(self, sampler: Any, generator: Any) -> None:
        self.sampler = sampler
        self._generator = generator

    @property
    def name_of_base(self) -> str:
        """The generator from which PyTorch draws each loop's base seed."""
        return "torch" if self._generator is None else "loader"

    def _layers(self) -> dict[str, Any]:
        return {str(depth): layer for depth, layer in enumerate(samplers.layers_of(self.sampler))}

    def generators(self) -> dict[str, Any]:
        found = generators.shared()
        if self._generator is not None:
            found["loader"] = self._generator
        for depth, layer in self._layers().items():
            for name, member in getattr(layer, "__dict__", {}).items():
                is_new = not any(member is known for known in found.values())
                if generators.is_generator(member) and is_new:
                    found[f"{depth}.{name}"] = member
        return found

    def with_epochs(self) -> dict[str, Any]:
        layers = self._layers().items()
        return {name: each for name, each in layers if type(getattr(each, "epoch", None)) is int}

    def stateful(self) -> dict[str, Any]:
        methods = "state_dict", "load_state_dict"
        layers = self._layers().items()
        return {name: each for name, each in layers if all(hasattr(each, m) for m in methods)}

    def go_back(self, snapshot: Snapshot, names: set[str] | None = None) -> None:
        """With `names`, only for those generators."""
        for name, generator in self.generators().items():
            if name in snapshot.generators and (names is None or name in names):
                generators.set_state(generator, snapshot.generators[name])
        if names is None:
            self._load_samplers(snapshot.epochs, snapshot.samplers)

    def load(self, stored: states.Sources) -> None:
        known = self.generators()
        if missing := stored.generators.keys() - known.keys():
            states.refuse(f"it had a random generator that it now lacks: {min(missing)!r}")
        for name, packed in stored.generators.items():
            try:
                generators.set_state(known[name], generators.unpack(known[name], packed))
            except Exception as error:
                states.refuse(f"the state of its generator {name!r} is damaged: {error!r}")
        self._load_samplers(stored.epochs, stored.samplers)

    def _load_samplers(self, epochs: dict[str, int], own_states: dict[str, Any]) -> None:
        for name, sampler in self.with_epochs().items():
            if name in epochs and hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epochs[name])
            if name in epochs and sampler.epoch != epochs[name]:
                sampler.epoch = epochs[name]
        for name, sampler in self.stateful().items():
            if name in own_states:
                sampler.load_state_dict(copy.deepcopy(own_states[name]))
