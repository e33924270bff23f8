"""What a training loop gets: its length, and a whole epoch however the last loop ended."""

import itertools

import numpy as np
import pytest
from pipelines import Rewinding, counting, drain, flat, id_reader, ids, pipeline

from feedline import fn, types
from feedline.plugin.numpy import DALIGenericIterator, LastBatchPolicy

FILL, DROP, PARTIAL, MASK = LastBatchPolicy


def loader(node, batch_size=2, **options):
    return DALIGenericIterator(pipeline(node, batch_size, seed=1), ["id"], **options)


def joined(batches):
    return sorted(itertools.chain(*batches))


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("size", "ranks", "batch_size", "steps"),
    [(103, 1, 32, 4), (10, 4, 3, 1), (103, 6, 4, 5), (26, 4, 6, 2), (42, 1, 16, 3)],
)
def test_reported_inputs_give_each_sample_once_in_equal_steps(
    size, ranks, batch_size, steps, shuffle
):
    options = {"num_shards": ranks, "random_shuffle": shuffle, "pad_last_batch": size == 26}
    loaders = [loader(id_reader(size, shard_id=r, **options), batch_size) for r in range(ranks)]
    for _ in range(7):
        assert [len(rank) for rank in loaders] == [steps] * ranks
        epochs = [ids(rank) for rank in loaders]
        assert [sum(map(bool, epoch)) for epoch in epochs] == [steps] * ranks
        assert joined(itertools.chain(*epochs)) == list(range(size))


def test_the_last_two_batches_share_their_rows_and_no_filler_is_read():
    pipe = pipeline(id_reader(26, num_shards=4, pad_last_batch=True), 6, prefetch_queue_depth=1)
    assert ids(DALIGenericIterator(pipe, ["id"])) == [[0, 1, 2], [3, 4, 5]]
    assert pipe.stats().samples == 6


def test_a_batch_operator_sees_no_filler():
    values = fn.cast(id_reader(6, pad_last_batch=True), dtype=types.FLOAT)
    assert ids(loader(fn.normalize(values, batch=True), 4))[-1] == [-1, 1]


def test_a_source_without_a_size_has_no_length():
    iterator = loader(fn.external_source(counting(103), batch=False), 32)
    with pytest.raises(TypeError, match="`size`"):
        len(iterator)
    assert iterator
    assert [len(rows) for rows in ids(list(iterator))] == [32, 32, 32, 7]


@pytest.mark.parametrize("options", [{}, {"size": 10}, {"size": 4}])
def test_readers_of_unequal_length_are_refused_with_both(options):
    nodes = [id_reader(10), fn.readers.file(files=[__file__] * 12)[1]]
    with pytest.raises(AssertionError, match=r"has 10 samples, but readers\.file has 12 samples"):
        DALIGenericIterator(pipeline(nodes), ["a", "b"], **options)


def test_beside_the_named_reader_a_longer_one_carries_on():
    nodes = [id_reader(3), fn.readers.file(files=[__file__] * 7)[1]]
    iterator = DALIGenericIterator(pipeline(nodes), ["named", "id"], reader_name="Reader")
    assert [ids(iterator) for _ in range(3)] == [[[0, 1], [2]], [[3, 4], [5]], [[6, 0], [1]]]
    iterator.set_epoch(1)
    assert ids(iterator) == [[3, 4], [5]]


@pytest.mark.parametrize("policy", [PARTIAL, MASK])
def test_a_source_stays_paired_with_the_reader_beside_it(policy):
    def paired(samples):
        nodes = [id_reader(9, num_shards=2, stick_to_shard=True), counted(samples)]
        return DALIGenericIterator(pipeline(nodes, 4), ["id", "twin"], last_batch_policy=policy)

    def counted(samples):
        return fn.external_source(counting(samples), batch=False)

    iterator = paired(100)
    for (batch,) in itertools.chain(iterator, iterator):
        data = batch.get("valid", slice(None))
        assert batch["id"][data].tolist() == batch["twin"][data].tolist()
    with pytest.raises(RuntimeError, match="source has ended at step"):
        list(paired(3))


def test_without_an_iterator_a_tail_cuts_the_other_outputs_to_match():
    endless = fn.external_source(lambda step: np.zeros(2))
    pipe = pipeline([id_reader(3), fn.external_source(counting(3), batch=False), endless])
    for _ in range(2):
        assert drain(pipe) == [[0, 1], [2]]
        pipe.reset()


@pytest.mark.parametrize("policy", [FILL, DROP])
@pytest.mark.parametrize("length", [{}, {"reader_name": "Reader"}, {"size": 7}])
def test_after_exactly_len_steps_an_epoch_starts_at_its_start(policy, length):
    iterator = loader(id_reader(7), last_batch_policy=policy, **length)
    for _ in range(3):
        loop = iter(iterator)
        steps = ids([next(loop) for _ in range(len(iterator))])
        assert steps == [[0, 1], [2, 3], [4, 5], [6, 0]][: 4 if policy is FILL else 3]


@pytest.mark.parametrize("policy", list(LastBatchPolicy))
@pytest.mark.parametrize("auto_reset", [False, True])
@pytest.mark.parametrize("reset", [False, True])
def test_a_loop_after_two_batches_is_the_whole_next_epoch(policy, auto_reset, reset):
    def make():
        reader = id_reader(8, random_shuffle=True)
        return loader(reader, last_batch_policy=policy, auto_reset=auto_reset)

    unbroken, broken = make(), make()
    epochs = [ids(unbroken) for _ in range(2)]
    assert ids([next(broken), next(broken)]) == epochs[0][:2]
    if reset:
        broken.reset()
    assert ids(broken) == epochs[1] != epochs[0]


def test_a_peek_on_one_rank_uses_nothing_up_but_a_second_in_a_row_advances():
    def ranks():
        options = {"num_shards": 2, "shuffle_after_epoch": True}
        return [loader(id_reader(21, shard_id=rank, **options)) for rank in range(2)]

    first, second = ranks()
    epochs = []
    for _ in range(2):
        next(iter(first))[0]["id"][:] = -1
        epochs.append(ids(first))
        assert joined(epochs[-1] + ids(second)) == list(range(21))
    first, _ = ranks()
    assert ids([next(iter(first)), next(iter(first))]) == epochs[0][:1] * 2
    assert ids(first) == epochs[1]


def test_a_peek_at_a_generator_loses_nothing_even_if_the_batch_is_changed():
    iterator = loader(fn.external_source(np.array([[i], [i]]) for i in range(3)))
    next(iter(iterator))[0]["id"][:] = -1
    assert ids(iterator) == [[0, 0], [1, 1], [2, 2]]
    with pytest.raises(RuntimeError, match="no data for epoch 1, as it cannot start over"):
        list(iterator)


@pytest.mark.parametrize("cycle", [None, "no"])
@pytest.mark.parametrize("parallel", [False, True])
def test_a_source_that_rewinds_itself_gives_every_epoch(cycle, parallel):
    def node():
        source = Rewinding([np.array([[i], [i]]) for i in range(7)])
        return fn.external_source(source, cycle=cycle, parallel=parallel)

    iterator, pipe = loader(node()), pipeline(node())
    for _ in range(3):
        assert ids(iterator) == drain(pipe) == [[i, i] for i in range(7)]
        pipe.reset()


class Counter:
    def __init__(self):
        self.numbers = itertools.count()

    def __iter__(self):
        return self

    def __next__(self):
        return np.array([next(self.numbers)])


@pytest.mark.parametrize("kind", ["quiet", "iterator", "callable"])
@pytest.mark.parametrize("trainer", [False, True])
def test_an_endless_source_carries_on_after_a_break(kind, trainer):
    source = {
        "quiet": {"source": [np.array([i]) for i in range(20)], "cycle": "quiet"},
        "iterator": {"source": Counter()},
        "callable": {"source": Counter().__next__},
    }[kind]
    iterator = loader(fn.external_source(batch=False, **source))
    seen = []
    for epoch in range(3):
        if trainer:
            iterator.sampler.set_epoch(epoch)
        seen += ids(itertools.islice(iterator, 2))
    assert joined(seen) == list(range(12))


@pytest.mark.parametrize("policy", list(LastBatchPolicy))
def test_set_epoch_carries_a_size_on_through_the_data_even_in_a_new_iterator(policy):
    for epoch in range(4):
        iterator = loader(id_reader(50), size=4, last_batch_policy=policy)
        iterator.set_epoch(epoch)
        assert joined(ids(iterator)) == list(range(4 * epoch, 4 * epoch + 4))


@pytest.mark.parametrize("padded", [False, True])
def test_a_source_that_pads_its_last_batch_is_cut_at_size(padded):
    source = [np.array([[0], [1]]), np.array([[2], [2]])]
    iterator = loader(fn.external_source(source), size=3, last_batch_padded=padded)
    assert [ids(iterator) for _ in range(3)] == [[[0, 1], [2]]] * 3


def test_uneven_sources_in_one_iterator_are_all_delivered():
    def share(first, count):
        return pipeline(fn.external_source(lambda i: counting(count)(i) + first, batch=False))

    iterator = DALIGenericIterator([share(0, 4), share(4, 3), share(7, 3)], ["id"], size=10)
    for _ in range(2):
        assert joined(part["id"].ravel() for step in iterator for part in step) == list(range(10))


def test_a_subclass_may_have_a_sampler_of_its_own():
    iterator = loader(id_reader(3))
    iterator.sampler = "mine"
    assert iterator.sampler == "mine"


def test_what_iter_gives_can_be_used_as_the_iterator():
    loop = iter(loader(id_reader(3)))
    assert (len(loop), loop.batch_size, ids([loop.next()])) == (2, 2, [[0, 1]])


def test_workers_draw_apart_on_ranks_that_only_their_shards_tell_apart():
    def draws(shard):
        node = fn.external_source(lambda _: np.random.rand(1), batch=False, parallel=True)
        return flat(
            pipeline([node, id_reader(16, num_shards=2, shard_id=shard)], 8, seed=1).run()[0]
        )

    assert draws(0) == draws(0)
    assert set(draws(0)).isdisjoint(draws(1))


@pytest.mark.parametrize("kind", ["reader", "source"])
def test_paired_pipelines_stay_in_step_under_a_size(kind):
    def make(size):
        nodes = [
            id_reader(40) if kind == "reader" else fn.external_source(counting(40), batch=False)
            for _ in range(2)
        ]
        return DALIGenericIterator([pipeline(node, 4) for node in nodes], ["id"], size=size)

    iterator = make(12)
    steps = [step for _ in range(3) for step in iterator]
    assert ids(steps) == ids(step[1:] for step in steps)
    assert joined(ids(steps)) == list(range(18))
    if kind == "reader":
        with pytest.raises(AssertionError, match="multiple of their number"):
            make(15)


def test_a_size_that_is_rounded_up_to_whole_batches_means_the_whole_shard():
    assert ids(loader(id_reader(10), 4, size=12)) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_a_batch_source_is_cut_at_size_after_a_restore_too():
    def make():
        def source(step):
            if step == 2:
                raise StopIteration
            return np.minimum([[2 * step], [2 * step + 1]], 2)

        return loader(fn.external_source(source), size=3)

    first, second = make(), make()
    list(first)
    second.load_state_dict(first.state_dict())
    assert ids(second) == ids(first) == [[0, 1], [2]]


def test_once_a_size_is_known_to_be_part_of_a_source_a_break_does_not_rewind_it():
    iterator = loader(fn.external_source(counting(40), batch=False), size=6)
    list(iterator)
    assert joined(ids(itertools.islice(iterator, 2))) == [6, 7, 8, 9]
    assert joined(ids(iterator)) == list(range(10, 16))


@pytest.mark.parametrize("kind", ["quiet", "iterator"])
def test_an_endless_source_beside_a_reader_carries_on_and_loses_no_row(kind):
    quiet = {"source": [np.array([i]) for i in range(20)], "cycle": "quiet"}
    source = fn.external_source(
        batch=False, **(quiet if kind == "quiet" else {"source": Counter()})
    )
    iterator = DALIGenericIterator(pipeline([id_reader(5), source]), ["reader", "id"])
    assert [joined(ids(iterator)) for _ in range(3)] == [list(range(n, n + 5)) for n in (0, 5, 10)]


def test_a_peek_at_an_epoch_of_one_step_leaves_it_the_current_one():
    iterator = loader(id_reader(2))
    next(iter(iterator))
    assert iterator.current_epoch == 0


def read_ahead(iterator, epoch):
    """As Lightning drives a loader without a length."""
    loop = iter(iterator)
    step = next(loop)
    iterator.sampler.set_epoch(epoch)
    while step:
        step, taken = next(loop, None), step
        yield taken


@pytest.mark.parametrize("stop", [1, 2])
def test_a_trainer_that_reads_ahead_saves_the_state_after_the_step_that_it_used(stop):
    first, second = (loader(fn.external_source(counting(5), batch=False)) for _ in range(2))
    before = ids(itertools.islice(read_ahead(first, 0), stop))
    second.load_state_dict(first.state_dict())
    assert before + ids(read_ahead(second, 0)) == [[0, 1], [2, 3], [4]]


def test_a_step_that_was_read_ahead_from_another_epoch_is_never_an_extra_one():
    listed = loader(fn.external_source([np.array([[0], [1]]), np.array([[2]])]))
    assert ids(read_ahead(listed, 3)) == [[0, 1], [2]]
    with pytest.raises(RuntimeError, match=r"asks for epoch 3.*`size`"):
        next(read_ahead(loader(fn.external_source(counting(5), batch=False)), 3))
