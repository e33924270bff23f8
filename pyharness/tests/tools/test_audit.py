"""What one rank of an audit does with a loader, and how that is judged."""

import collections
import itertools
import json
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch_loaders as loaders
from torch_loaders import SIZE, set_epoch

from feedline._history.batches import SKIM, BadField, checksum, describe, row_hashes
from feedline._tools.audit import endless
from feedline._tools.audit.factory import make_loader, tell_epoch
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.audit.loop import run_rank
from feedline._tools.audit.plan import Plan, Run, Workspace
from feedline._tools.common.errors import CommandError
from feedline._tools.common.intent import declared_intent

HOOK = {"epoch_hook": set_epoch}
CASES = [
    (loaders.sampled, {}, ["frozen-shuffle"]),
    (loaders.sampled, HOOK, []),
    (loaders.unsplit_stream, {}, ["replicated-stream"]),
    (loaders.split_stream, {}, []),
    (loaders.seed_per_rank, HOOK, ["rank-disagreement"]),
    (loaders.unequal_shards, {}, ["uneven-ranks"]),
    (loaders.equal_shards, {}, []),
    (loaders.recycled, {}, ["buffer-reuse"]),
    (loaders.cloned, {}, []),
    (loaders.padded, HOOK | {"size": SIZE + 1}, ["padding-counted"]),
    (loaders.tail_dropped, HOOK | {"size": SIZE + 1}, []),
    (loaders.padding_masked, {"size": SIZE + 1, "valid": 2}, []),
]


def audit_here(folder, factory, **options):
    """In this process, since importing torch for each rank of each case would take minutes."""
    plan = Plan(factory, **options)
    for rank in range(plan.ranks):
        run_rank(plan, Workspace(folder, folder), Run(plan.ranks), rank)
    return judge("", [], histories_in(folder))


def kinds_in(report):
    return [anomaly["kind"] for anomaly in report.anomalies]


def ids_in(history):
    events = map(json.loads, history.read_text().splitlines())
    return [id for event in events for batch in event.get("batches", []) for id in batch["ids"]]


@pytest.mark.parametrize("sized", [True, False], ids=["size", "no size"])
@pytest.mark.parametrize("id", [1, None], ids=["named ids", "found ids"])
@pytest.mark.parametrize(("factory", "options", "kinds"), CASES)
def test_names_faults_in_pytorch_code(factory, options, kinds, id, sized, tmp_path):
    settings = {"size": SIZE, "valid": None, "epoch_hook": None} | options
    settings |= {} if sized else {"size": None}
    report = audit_here(tmp_path, factory, epochs=3, id=id, **settings)
    assert (kinds_in(report), report.inconclusive) == (kinds, "")


class Augmented(torch.utils.data.Dataset):
    """As ImageFolder is: no ids, and never the same pixels twice."""

    def __len__(self):
        return 41

    def __getitem__(self, index):
        return torch.rand(3), index % 2


@pytest.mark.parametrize(
    ("sampling", "loading", "hook", "steps", "kinds"),
    [
        ({}, {}, None, None, ["padding-counted", "frozen-shuffle"]),
        ({"drop_last": True}, {}, tell_epoch, None, []),
        ({}, {"num_workers": 2, "persistent_workers": True}, tell_epoch, 2, []),
    ],
)
@pytest.mark.parametrize("id", [None, "@index"])
def test_follows_a_dataloaders_indices(sampling, loading, hook, steps, kinds, id, tmp_path):
    def sampler(rank):
        return torch.utils.data.DistributedSampler(Augmented(), 2, rank, **sampling)

    def make(rank):
        return torch.utils.data.DataLoader(Augmented(), 4, sampler=sampler(rank), **loading)

    report = audit_here(tmp_path, make, id=id, epoch_hook=hook, steps=steps)
    assert (kinds_in(report), report.inconclusive) == (kinds, "")

    expected, wanted = sampler(0), []
    for epoch in range(2):
        expected.set_epoch(epoch if hook else 0)
        wanted += list(expected)[: steps and 4 * steps]
    assert ids_in(tmp_path / "audit.rank0.jsonl") == wanted


class Reshuffling(torch.utils.data.IterableDataset):
    epoch = 0

    def __iter__(self):
        return iter(np.random.default_rng(self.epoch).permutation(SIZE))

    def set_epoch(self, epoch):
        self.epoch = epoch


@pytest.mark.parametrize("wrap", [lambda data: data, lambda d: torch.utils.data.ChainDataset([d])])
@pytest.mark.parametrize(("hook", "kinds"), [(None, ["frozen-shuffle"]), (tell_epoch, [])])
def test_set_epoch_reaches_a_data_set(wrap, hook, kinds, tmp_path):
    loader = torch.utils.data.DataLoader(wrap(Reshuffling()), 8)
    assert kinds_in(audit_here(tmp_path, loader, ranks=1, id=".", epoch_hook=hook)) == kinds


def test_set_epoch_reaches_a_sampler_and_its_data_set_both():
    data = Augmented()
    data.set_epoch = (told := []).append
    sampler = torch.utils.data.DistributedSampler(data, 2, 0)
    tell_epoch(torch.utils.data.DataLoader(data, sampler=sampler), 3)
    assert (told, sampler.epoch) == ([3], 3)


def test_keys_that_only_the_first_batch_shows_are_ids(tmp_path):
    loader = [{"__key__": ["a", "b"], "noise": np.zeros(2)}, {"__key__": ["c", "a"]}]
    report = audit_here(tmp_path, loader, ranks=1, size=4, epoch_hook=lambda *_: None)
    assert "sample 'a'" in report.anomalies[0]["sentence"]


def test_a_data_sets_own_state_is_only_mentioned(tmp_path):
    class Stateful(Reshuffling):
        state_dict = load_state_dict = dict

    plan = Plan(torch.utils.data.DataLoader(Stateful(), 8), ranks=1)
    outcome = run_rank(plan, Workspace(tmp_path, tmp_path), Run(1), 0)
    [gap] = outcome.unjudged
    assert (outcome.saves, "--save-hook" in gap) == ([], True)


class Noisy(Augmented):
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def __getitem__(self, index):
        return self.rng.random(3)


def seed_the_copy(worker):
    about = torch.utils.data.get_worker_info()
    about.dataset.rng = np.random.default_rng(about.seed)


@pytest.mark.parametrize(("mend", "kinds"), [(None, ["cloned-rng"]), (seed_the_copy, [])])
def test_names_a_generator_that_is_copied_into_every_worker(mend, kinds, tmp_path):
    loader = torch.utils.data.DataLoader(Noisy(), 4, True, num_workers=2, worker_init_fn=mend)
    report = audit_here(tmp_path, loader, ranks=1)
    assert (kinds_in(report), report.inconclusive) == (kinds, "")


def drawn(weights):
    return lambda rank: np.random.default_rng(rank).choice(8, (250, 8), p=weights)


def repeated(rank, world_size):
    return np.repeat(np.arange(rank, SIZE, world_size), 3).reshape(-1, 8)


@pytest.mark.parametrize(
    ("factory", "declared", "is_kept"),
    [
        (drawn(None), {"replacement": True}, True),
        (drawn(np.arange(1, 9) / 36), {"weights": range(1, 9)}, True),
        (drawn(None), {"weights": range(1, 9)}, False),
        (lambda rank: [[rank, 2 + rank], [4 + rank, rank]] * 3, {"mixture": True}, True),
        (repeated, {"repeats": 3}, True),
        (repeated, {"repeats": 2}, False),
        (lambda: np.arange(SIZE).reshape(-1, 8), {"replicas": 2}, True),
        (lambda rank: np.arange(rank, SIZE, 2).reshape(-1, 8), {"replicas": 2}, False),
    ],
)
def test_judges_what_is_declared(factory, declared, is_kept, tmp_path):
    report = audit_here(tmp_path, factory, id=".", epochs=1, intent=declared_intent(**declared))
    assert bool(report.anomalies) != is_kept
    if is_kept:
        assert audit_here(tmp_path, factory, id=".", epochs=1).anomalies


@pytest.mark.parametrize("text", ["1\n2.5\n0\n", "[1, 2.5, 0]\n", "\ufeff1\r\n2.5\r\n\r\n0"])
def test_reads_a_file_of_weights(text, tmp_path):
    (tmp_path / "weights").write_text(text)
    assert declared_intent(weights=tmp_path / "weights")["weights"] == [1, 2.5, 0]


def test_sums_many_weights_over_consecutive_ids():
    intent = declared_intent(weights=np.ones(70_001))
    assert (intent["bucket"], intent["weights"]) == (2, [2] * 35_000 + [1])


@pytest.mark.parametrize(("end", "passes"), [(4, True), (3, False)])
def test_follows_the_spans_of_packed_rows(end, passes, tmp_path):
    batch = {"docs": [[0, 1], [2, -1]], "at": [[[0, end, 4], [0, 1, 1]], [[0, 4, 4], [0, 0, 0]]]}
    report = audit_here(tmp_path, [batch], ranks=1, id="docs", spans="at", size=3)
    assert report.verdict.status == (0 if passes else 1)


@pytest.mark.parametrize(("kept", "passes"), [(None, True), (-1, False)])
def test_compares_a_gather_with_what_was_delivered(kept, passes, tmp_path):
    loader = torch.arange(SIZE).reshape(-1, 8)
    options = {"ranks": 1, "id": ".", "gather_hook": lambda _, batches: list(batches)[:kept]}
    assert audit_here(tmp_path, loader, **options).verdict.status == (0 if passes else 1)


def test_steps_hide_no_repeat(tmp_path):
    loader = np.arange(1000).reshape(-1, 8)
    loader[5] = loader[2]
    assert kinds_in(audit_here(tmp_path, loader, ranks=1, id=".", size=1000, steps=10))


@pytest.mark.parametrize(
    ("known", "length", "is_ever_new", "most"),
    [
        ({}, None, False, 410),
        ({"workers": 8}, None, False, 1110),
        ({"size": 100}, None, True, 310),
        ({}, 100, True, 310),
        ({}, None, True, 100_001),
        ({}, sys.maxsize, True, 100_001),
    ],
)
def test_an_endless_epoch_is_told_after_a_few_passes(known, length, is_ever_new, most, monkeypatch):
    monkeypatch.setattr(endless, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    guard = endless.EndlessGuard({"ranks": 1} | known, length)
    batches = ([step if is_ever_new else step % 100] for step in range(most))
    for batch in itertools.islice(batches, most - 20):
        guard.take(batch)
    with pytest.raises(endless.Endless, match="--steps"):
        list(map(guard.take, batches))


class Counting(torch.utils.data.IterableDataset):
    def __iter__(self):
        count = 0
        while True:
            yield (count := count + 1)


class CountingToTen(Counting):
    def __iter__(self):
        count = 0
        while True:
            yield (count := count + 1)
            if count == 10:
                break


@pytest.mark.parametrize(("source", "is_endless"), [(Counting(), True), (CountingToTen(), False)])
@pytest.mark.parametrize(
    "load",
    [
        lambda source: source,
        lambda source: torch.utils.data.DataLoader(source, 2),
        lambda source: torch.utils.data.DataLoader(range(99), 2, sampler=source),
    ],
)
def test_a_loop_with_no_way_out_is_endless_though_all_is_new(
    load, source, is_endless, tmp_path, monkeypatch
):
    monkeypatch.setattr(endless, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    with pytest.raises(endless.Endless, match="no way out") if is_endless else nullcontext():
        assert audit_here(tmp_path, load(source), ranks=1, id=".").extent["epochs"] == 2


@pytest.mark.parametrize(
    ("factory", "id", "hook", "words"),
    [
        (loaders.split_stream, "@index", None, "cannot be traced"),
        (lambda: [[1]], "@index", None, "cannot be traced"),
        (loaders.split_stream, None, tell_epoch, "nor its data set has set_epoch"),
        (lambda: None, None, None, "a NoneType is not a loader"),
        (lambda: (loaders.sampled(0, 1),) * 2, None, None, "a tuple of loaders"),
        (lambda root: [], None, None, "add root=VALUE"),
        (lambda seed, batch_size: [], None, None, "add seed=VALUE"),
    ],
)
def test_refuses_what_it_cannot_audit(factory, id, hook, words, tmp_path):
    with pytest.raises((CommandError, BadField), match=words):
        audit_here(tmp_path, factory, ranks=1, id=id, epoch_hook=hook)


@pytest.mark.parametrize(
    ("factory", "keywords", "given"),
    [
        (lambda: [], {}, []),
        (lambda r, w: [r, w], {}, [1, 4]),
        (lambda *place: list(place), {}, [1, 4]),
        (lambda shard=0, shards=1: [shard, shards], {}, [1, 4]),
        (lambda r=1, w=2: [r, w], {}, [1, 4]),
        (lambda rank=3, world=8: [rank, world], {}, [1, 4]),
        (lambda r, w, root: [r, w, root], {"root": "a"}, [1, 4, "a"]),
        (lambda world_size, rank: [rank, world_size], {}, [1, 4]),
        (lambda root, rank, world_size: [root, rank, world_size], {"root": "a"}, ["a", 1, 4]),
        (lambda root, size: [root, size], {"root": "a", "size": 8}, ["a", 8]),
        (lambda batch_size=8, workers=0: [batch_size, workers], {}, [8, 0]),
        (lambda seed=0, batch_size=8: [seed, batch_size], {}, [0, 8]),
        (lambda offset=0, size=8: [offset, size], {}, [0, 8]),
        (lambda count=100, shards=8: [count, shards], {}, [100, 8]),
        (lambda rank, batch_size=8: [rank, batch_size], {}, [1, 8]),
        (lambda rank, seed=1: [rank, seed], {}, [1, 1]),
        (lambda rank, size=100: [rank, size], {}, [1, 100]),
        (lambda rank=0, size=1: [rank, size], {}, [1, 4]),
        (lambda rank, world_size: [rank, world_size], {"world_size": 9}, [1, 9]),
        (lambda *, rank, world_size: [rank, world_size], {}, [1, 4]),
    ],
)
def test_a_factory_gets_its_place_only_if_it_takes_it(factory, keywords, given):
    assert make_loader(factory, keywords, rank=1, ranks=4) == given


Pair = collections.namedtuple("Pair", "image label")


@pytest.mark.parametrize(
    ("batch", "field", "record"),
    [
        ((None, torch.tensor([7, -3])), "1", {"ids": [7, -3]}),
        ([{"label": torch.tensor([[7], [3]])}], "0.label", {"ids": [7, 3]}),
        ([{"label": np.array([[7]])}, {"label": np.array([[3]])}], "label", {"ids": [7, 3]}),
        ([{"id": 7}, {"id": 3}], "id", {"ids": [7, 3]}),
        ({"a.b": [np.int8(7), torch.tensor(3)]}, "a.b", {"ids": [7, 3]}),
        ({0: np.array([7.0, 3.0])}, "0", {"ids": [7, 3]}),
        (Pair(None, [7, 3]), "label", {"ids": [7, 3]}),
        (torch.tensor([7, 3]), ".", {"ids": [7, 3]}),
        ({"id": 7}, "id", {"ids": [7]}),
        ({"path": ("é.jpg", "\udcff")}, "path", {"keys": ["é.jpg", "\\udcff"]}),
    ],
)
def test_reads_ids(batch, field, record):
    assert describe(batch, field, None) == record


@pytest.mark.parametrize(
    ("id", "valid", "words"),
    [("ids", None, "the keys 'id'"), ("id.0", None, "bare ndarray"), ("id", "id", "truth value")],
)
def test_refuses_a_wrong_field(id, valid, words):
    with pytest.raises(BadField, match=words):
        describe({"id": np.arange(3)}, id, valid)


@pytest.mark.parametrize(
    "make",
    [
        lambda ids: torch.tensor(ids, dtype=torch.bfloat16),
        lambda ids: [{"data": np.outer(ids, [1, 2]), "label": np.array(ids)}],
        lambda ids: {"text": [str(id) for id in ids], "split": "train", "extra": None},
        lambda ids: [{"id": id, "tokens": [1, 2]} for id in ids],
        lambda ids: ([np.zeros(id) for id in ids], list(ids)),
    ],
)
def test_knows_rows_by_their_content(make):
    first, second = (describe(make(ids), None, None)["ids"] for ids in ([1, 2, 3], [3, 4, 1]))
    assert len({*first, *second}) == 4
    assert first[::2] == second[::-2]
    assert checksum(make([1, 2])) == checksum(make([1, 2])) != checksum(make([1, 3]))


def test_skimming_tells_large_rows_apart_and_still_finds_a_repeat():
    images = np.zeros((4, 3, 256, 256), np.float32)
    images[:, :, 100:140, 100:140] = np.array([1, 2, 3, 1]).reshape(4, 1, 1, 1)
    ids = row_hashes(images, SKIM)
    assert len(set(ids)) == 3
    assert ids[0] == ids[3]
