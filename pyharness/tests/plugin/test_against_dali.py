"""FILL and DROP against DALI's own: id for id, `len()` for `len()`."""

import itertools
import json
import math
import random
import subprocess

import epoch_traces
import pytest
from dali_oracle import PEERS
from epoch_traces import Setting, trace

POLICIES = ("FILL", "DROP")
#: Of the grid's settings, for each policy, padding and way to end an epoch.
SAMPLED = 30

pytestmark = pytest.mark.peers


def grid(policy, pad, end):
    axes = ([1, 3, 5, 7, 10, 12, 13, 25], [1, 2, 3, 4, 8], [1, 2, 3, 4], [False, True])
    return [
        Setting(samples, batch, shards, policy, pad, stick, end, ranks)
        for samples, batch, shards, stick in itertools.product(*axes)
        for ranks in sorted({tuple(range(shards)), (0,), (shards - 1,)})
        if shards <= samples
    ]


def drifts(setting):
    """Whether DALI leaves a batch of the pass unread: a departure in docs/migration.md."""
    shortest, uneven = divmod(setting.samples, setting.shards)
    padded_drop = (setting.policy, setting.pad, setting.end) == ("DROP", True, "reader")
    return padded_drop and uneven and shortest >= setting.batch and shortest % setting.batch == 0


def falls_short(setting):
    """Whether `size` stands for the shard but ends a step early, which feedline does not."""
    size = epoch_traces.end_of_epoch(setting).get("size")
    steps = math.ceil(math.ceil(setting.samples / setting.shards) / setting.batch)
    return size is not None and math.ceil(size / len(setting.ranks) / setting.batch) < steps


def test_epochs_are_dalis():
    draw = random.Random(0)
    settings = [
        setting
        for group in itertools.product(POLICIES, [False, True], ["reader", "samples", "padded"])
        for setting in draw.sample(grid(*group), SAMPLED)
    ]
    meant = [each._replace(end="reader") if falls_short(each) else each for each in settings]
    dali = subprocess.run(
        [PEERS, epoch_traces.__file__], input=json.dumps(meant), capture_output=True, text=True
    )
    assert dali.returncode == 0, dali.stderr

    departures = 0
    for given, setting, theirs in zip(settings, meant, json.loads(dali.stdout), strict=True):
        ours = trace("feedline", given, __file__)
        if drifts(setting):
            departures += ours != theirs
            for epoch in ours[1:] + theirs[1:]:
                del epoch["ids"]
        assert ours == theirs, setting
    assert departures > 0
