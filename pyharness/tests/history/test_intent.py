"""What loaders say of themselves. `ci/field` covers the libraries that the tests do not install."""

import pytest
import torch
from lightning.fabric.utilities.distributed import DistributedSamplerWrapper
from timm.data.distributed_sampler import RepeatAugSampler
from torch.utils import data
from torch.utils.data import DataLoader, DistributedSampler, RandomSampler, WeightedRandomSampler

from feedline import fn, pipeline_def
from feedline._history.intent import declared_by, pads_as_documented
from feedline.plugin.pytorch import DALIGenericIterator

DATA = list(range(8))
WEIGHTS = [3.0] + [1.0] * 7


def declared(sampler, ranks=1, **options):
    members = declared_by(DataLoader(DATA, 2, sampler=sampler), ranks=ranks, **options)
    assert (members.pop("workers"), members.pop("batch_size")) == (0, 2)
    return members


@pytest.mark.parametrize(
    ("sampler", "ranks", "members"),
    [
        (None, 1, {"size": 8, "sequential": True}),
        (None, 2, {"sequential": True}),
        (RandomSampler(DATA), 1, {"size": 8, "shuffle": True}),
        (data.SubsetRandomSampler([5, 6, 7]), 1, {"size": 3, "shuffle": True}),
        ([5, 6, 7], 1, {}),
        (DistributedSampler(DATA, 2, 0, seed=7), 2, {"size": 8, "shuffle": True, "seed": 7}),
        (
            DistributedSampler(DATA, 2, 0, shuffle=False, drop_last=True),
            2,
            {"size": 8, "sequential": True, "seed": 0, "policy": "drop"},
        ),
    ],
)
def test_reads_the_order_and_the_size(sampler, ranks, members):
    assert declared(sampler, ranks) == members


@pytest.mark.parametrize(
    ("sampler", "ranks", "intent"),
    [
        (RandomSampler(DATA, True, 20), 1, {"replacement": True, "epoch_steps": 10}),
        (RandomSampler(DATA, False, 20), 1, {"mixture": True, "epoch_steps": 10}),
        (RandomSampler(DATA, False, 4), 1, {"epoch_steps": 2}),
        (WeightedRandomSampler(WEIGHTS, 4, False), 1, {"epoch_steps": 2}),
        (
            DistributedSamplerWrapper(WeightedRandomSampler(WEIGHTS, 20), 2, 0),
            2,
            {"replacement": True, "weights": WEIGHTS, "epoch_steps": 5},
        ),
        (RepeatAugSampler(DATA, 2, 0), 2, {"repeats": 3, "epoch_steps": 2}),
        (RepeatAugSampler(DATA, 2, 0, num_repeats=1.5), 2, {"mixture": True, "epoch_steps": 2}),
        (DistributedSampler(DATA, 2, 0), 4, {"replicas": 2}),
    ],
)
def test_reads_the_intent_and_draws_nothing(sampler, ranks, intent):
    state = torch.get_rng_state()
    assert declared(sampler, ranks)["intent"] == intent
    assert torch.equal(torch.get_rng_state(), state)


def test_weights_come_with_the_size_that_they_must_cover():
    assert declared(WeightedRandomSampler([1, 3], 4), ranks=2)["size"] == 8


def test_weights_are_only_for_indices_and_are_summed_when_many():
    assert "weights" not in declared(WeightedRandomSampler(WEIGHTS, 4), indexed=False)["intent"]
    intent = declared(WeightedRandomSampler(torch.ones(65_537), 4))["intent"]
    assert (intent["bucket"], intent["weights"]) == (2, [2.0] * 32_768 + [1.0])


@pytest.mark.parametrize(("replicas", "stride"), [(2, 1), (2, 2), (2, 4), (4, 2)])
def test_the_largest_stride_of_any_rank_is_the_true_one(replicas, stride, monkeypatch):
    strides = []
    for rank in range(8):
        monkeypatch.setenv("RANK", str(rank))
        share = rank // (stride * replicas) * stride + rank % stride
        intent = declared(DistributedSampler(DATA, 8 // replicas, share), 8)["intent"]
        assert intent["replicas"] == replicas
        strides.append(intent.get("replica_stride", 1))
    assert max(strides) == stride


def test_a_data_set_with_an_epoch_may_shuffle_itself():
    class Reshuffled(list):
        def set_epoch(self, epoch):
            pass

    assert "sequential" not in declared_by(DataLoader(data.Subset(Reshuffled(DATA), DATA)))


def test_reads_a_reader(tmp_path):
    (tmp_path / "x").write_text("x")

    @pipeline_def(batch_size=2, num_threads=1, device_id=None)
    def pipe():
        return fn.readers.file(files=[str(tmp_path / "x")] * 8, num_shards=2, name="r")[1]

    members = declared_by(DALIGenericIterator(pipe(), ["id"], reader_name="r"), ranks=4)
    assert members == {"batch_size": 2, "size": 8, "intent": {"replicas": 2}}


def test_knows_the_samplers_that_pad():
    samplers = [DistributedSampler(DATA, 3, 0, drop_last=drop) for drop in (False, True)]
    loaders = [DataLoader(DATA, sampler=sampler) for sampler in (*samplers, None)]
    assert list(map(pads_as_documented, loaders)) == [True, False, False]


def test_says_nothing_of_a_loader_that_raises():
    class Raises:
        def __getattr__(self, name):
            raise RuntimeError(name)

    assert (declared_by(Raises()), pads_as_documented(Raises())) == ({}, False)
