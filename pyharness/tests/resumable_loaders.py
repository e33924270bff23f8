"""A small loader that resumes exactly, and a subclass for each way to get that wrong."""

import os
import threading

import numpy as np

SIZE, BATCH = 96, 4


class Exact:
    """Its state is the epoch and the samples used by all ranks, and fits any number of them."""

    def __init__(self, rank, world_size, seed=0, size=SIZE):
        self.rank, self.ranks, self.seed, self.size = rank, world_size, seed, size
        self.epoch = self.used = 0

    def order(self):
        return np.random.default_rng([self.seed, self.epoch]).permutation(self.size)

    def __iter__(self):
        order = self.order()
        while self.used < self.size:
            step = order[self.used : self.used + BATCH * self.ranks]
            self.used += len(step)
            yield step[self.rank :: self.ranks]
        self.end_epoch()

    def end_epoch(self):
        self.epoch, self.used = self.epoch + 1, 0

    def state_dict(self):
        return {"epoch": self.epoch, "used": self.used}

    def load_state_dict(self, state):
        self.epoch, self.used = state["epoch"], state["used"]


class StartsOver(Exact):
    def load_state_dict(self, state):
        self.epoch = state["epoch"]


class CountsPrefetched(Exact):
    def state_dict(self):
        ahead = BATCH * self.ranks if self.used else 0
        return {"epoch": self.epoch, "used": min(self.used + ahead, self.size)}


class ForgetsTheEpoch(Exact):
    def load_state_dict(self, state):
        self.used = state["used"]


class KeepsItsOffset(Exact):
    """Every later epoch starts where the restored one did."""

    start = 0

    def end_epoch(self):
        self.epoch, self.used = self.epoch + 1, self.start

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.start = self.used


class EmptyAfterTheEnd(Exact):
    """Only a state that was saved after the stop is wrong."""

    def state_dict(self):
        if self.epoch and not self.used:
            return {"epoch": self.epoch, "used": self.size}
        return super().state_dict()


class CountsFromTheRestore(Exact):
    """Only the second restore in a row is wrong."""

    start = 0

    def state_dict(self):
        return {"epoch": self.epoch, "used": self.used - self.start}

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.start = self.used


class CountsSteps(Exact):
    """Only a restore on another number of ranks is wrong."""

    def state_dict(self):
        return {"epoch": self.epoch, "steps": self.used // (BATCH * self.ranks)}

    def load_state_dict(self, state):
        self.epoch, self.used = state["epoch"], state["steps"] * BATCH * self.ranks


class Unseeded(Exact):
    """It takes its seed from NumPy's global generator, which nothing seeds."""

    def __init__(self):
        super().__init__(0, 1, np.random.randint(2**31))


class OrderedByHash(Exact):
    """It lists its files through a set, whose order differs from one interpreter to the next."""

    def order(self):
        listing = np.array([int(name) for name in {str(id) for id in range(self.size)}])
        return listing[super().order()]


class IgnoresItsSeed(Exact):
    def __init__(self, rank, world_size, seed=0):
        super().__init__(rank, world_size)


class HoldsALock(Exact):
    def state_dict(self):
        return super().state_dict() | {"lock": threading.Lock()}


class Refuses(Exact):
    def load_state_dict(self, state):
        raise RuntimeError("this source cannot be resumed")


class SharesItsState(Exact):
    """It is exact, but goes on changing the dict that it gave, and wants a process of its own."""

    def state_dict(self):
        self.process = os.getpid()
        return vars(self)

    def load_state_dict(self, state):
        if state["process"] != os.getpid():
            super().load_state_dict(state)
