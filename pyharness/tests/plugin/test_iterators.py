import numpy as np
import pytest
from pipelines import counting, id_reader, pipeline

from feedline import fn
from feedline.plugin import mxnet
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FILL, DROP, PARTIAL = LastBatchPolicy.FILL, LastBatchPolicy.DROP, LastBatchPolicy.PARTIAL


def shards(size, count, batch_size=2, **options):
    return [
        pipeline(id_reader(size, num_shards=count, shard_id=rank, **options), batch_size)
        for rank in range(count)
    ]


def epoch(iterator):
    """A word of ids per batch, and the pipelines apart."""
    ranks = {}
    for step in iterator:
        for rank, part in enumerate(step):
            ranks.setdefault(rank, []).append("".join(map(str, part["id"].ravel())))
    return "/".join(" ".join(words) for words in ranks.values())


@pytest.mark.parametrize("by_size", [False, True])
@pytest.mark.parametrize(
    ("policy", "padded", "epochs"),
    [
        (FILL, False, ["01 23 45 60", "12 34 56", "01 23 45 60"]),
        (FILL, True, ["01 23 45 66"] * 3),
        (DROP, False, ["01 23 45", "12 34 56", "23 45 60"]),
        (DROP, True, ["01 23 45"] * 3),
        (PARTIAL, False, ["01 23 45 6"] * 3),
        (PARTIAL, True, ["01 23 45 6"] * 3),
    ],
)
def test_policies_on_one_shard(by_size, policy, padded, epochs):
    how = {"size": 7, "last_batch_padded": padded} if by_size else {"reader_name": "Reader"}
    pipes = shards(7, 1, pad_last_batch=padded)
    iterator = DALIGenericIterator(pipes, ["id"], last_batch_policy=policy, **how)
    assert [epoch(iterator) for _ in epochs] == epochs


@pytest.mark.parametrize(
    ("policy", "padded", "epochs"),
    [
        (FILL, False, ["01 23/34 56/67 89", "45 67/78 90/01 23", "89/12/45"]),
        (FILL, True, ["01 22/34 55/67 89", "34 55/67 89/01 22"]),
        (DROP, False, ["01/34/67", "45/78/01", "89/12/45"]),
        (DROP, True, ["01/34/67", "34/67/01", "67/01/34"]),
        (PARTIAL, False, ["01 2/34 5/67 89", "34 5/67 89/01 2", "67 89/01 2/34 5"]),
        (PARTIAL, True, ["01 2/34 5/67 89", "34 5/67 89/01 2"]),
    ],
)
def test_policies_on_three_shards(policy, padded, epochs):
    pipes = shards(10, 3, pad_last_batch=padded)
    iterator = DALIGenericIterator(pipes, ["id"], reader_name="Reader", last_batch_policy=policy)
    for expected in epochs:
        assert len(iterator) == len(expected.split("/")[0].split())
        assert epoch(iterator) == expected
        iterator.reset()


def test_dropping_over_padded_shards_never_drifts_into_the_padding():
    pipe = shards(10, 3, batch_size=3, pad_last_batch=True)[0]
    iterator = DALIGenericIterator(pipe, ["id"], reader_name="Reader", last_batch_policy=DROP)
    assert [epoch(iterator) for _ in range(4)] == ["012", "345", "678", "012"]


def test_dropping_the_only_batch_is_refused():
    pipe = shards(5, 2, batch_size=3)[0]
    with pytest.raises(RuntimeError, match=r"no steps.*lower `batch_size`"):
        DALIGenericIterator(pipe, ["id"], reader_name="Reader", last_batch_policy=DROP)


@pytest.mark.filterwarnings("error")
def test_partial_with_size_over_padded_shards_loses_nothing():
    iterator = DALIGenericIterator(shards(10, 3, pad_last_batch=True), ["id"], size=10)
    assert epoch(iterator) == "01 2/34 5/67 89"


def test_the_pad_count_marks_each_pipelines_filler():
    iterator = mxnet.DALIGenericIterator(shards(7, 3, batch_size=4), [("id", "label")], size=7)
    (step,) = iterator
    assert [batch.pad for batch in step] == [2, 2, 1]
    rows = [batch.label[0].asnumpy().tolist() for batch in step]
    assert rows == [[0, 1, 1, 1], [2, 3, 3, 3], [4, 5, 6, 6]]


@pytest.mark.parametrize("how", [{}, {"size": 6}], ids=["by-source", "by-size"])
def test_the_stop_repeats_until_a_reset_which_works_without_seeing_it(how):
    pipe = pipeline(fn.external_source(counting(6), batch=False))
    iterator = DALIGenericIterator(pipe, ["id"], **how)
    assert epoch(iterator) == "01 23 45"
    with pytest.raises(StopIteration):
        next(iterator)
    iterator.reset()
    for _ in range(3):
        next(iterator)
    iterator.reset()
    assert next(iterator)[0]["id"].ravel().tolist() == [0, 1]


def test_auto_reset_starts_the_next_epoch_as_it_stops():
    iterator = DALIGenericIterator(shards(2, 1), ["id"], reader_name="Reader", auto_reset=True)
    assert [next(iterator, None) is None for _ in range(4)] == [False, True, False, True]


def test_one_pipelines_error_costs_the_others_no_batch():
    failures = [OSError("flaky")]

    def flaky(info):
        if info.iteration == 1 and failures:
            raise failures.pop()
        return counting(6)(info)

    pipes = [pipeline(fn.external_source(source, batch=False)) for source in (counting(6), flaky)]
    iterator = DALIGenericIterator(pipes, ["id"], size=12)
    next(iterator)
    with pytest.raises(OSError, match="flaky"):
        next(iterator)
    assert epoch(iter(iterator.next, None)) == "23 45/23 45"


@pytest.mark.parametrize(
    ("count", "names", "options"),
    [
        (1, ["id"], {"reader_name": "Reader", "size": 4}),
        (1, ["id"], {"reader_name": "Reader", "last_batch_padded": True}),
        (1, ["id"], {"size": 0}),
        (1, ["id", "id"], {}),
        (1, ["a", "b"], {}),
    ],
)
def test_contradictory_arguments_are_refused(count, names, options):
    with pytest.raises(AssertionError):
        DALIGenericIterator(shards(4, count), names, **options)


def test_several_pipelines_of_sources_need_a_size():
    pipes = [pipeline(fn.external_source(counting(6), batch=False)) for _ in range(2)]
    with pytest.raises(AssertionError, match="give `size`"):
        DALIGenericIterator(pipes, ["id"])


def test_ragged_short_and_missing_batches_and_mixed_driving_are_errors():
    def iterate(batches, **options):
        return next(DALIGenericIterator(pipeline(fn.external_source(batches)), ["x"], **options))

    with pytest.raises(RuntimeError, match=r"output 0.*different shapes"):
        iterate([[np.zeros(1), np.zeros(2)]])
    with pytest.raises(AssertionError, match="must be full"):
        iterate([np.zeros(1)], size=4, last_batch_policy=FILL)
    with pytest.raises(RuntimeError, match="no data"):
        iterate([])
    (pipe,) = shards(4, 1)
    pipe.run()
    with pytest.raises(RuntimeError, match="Mixing pipeline API type"):
        DALIGenericIterator(pipe, ["id"])


def test_pytorch_tensors_can_be_kept():
    import torch

    from feedline.plugin.pytorch import DALIClassificationIterator

    source = fn.external_source(lambda i: torch.full((2, 50_000), float(i)))
    iterator = DALIClassificationIterator(pipeline([source, id_reader(20)]), reader_name="Reader")
    steps = [step[0] for step in iterator]
    assert [step["data"].unique().item() for step in steps] == list(range(10))
    assert torch.cat([step["label"] for step in steps]).equal(torch.arange(20).int()[:, None])
