"""What a loader was meant to do: what is judged once it is declared, and the hints before."""

import pytest
from written_histories import batched, by_turns, drawn, found, kinds, sentence, shuffled, verdict

NAMES = [lambda id: id, lambda id: f"doc-{id}"]
WEIGHTS = [9] * 10 + [1] * 90


def fair(size, ranks=2):
    return lambda epoch, rank: shuffled(size, epoch)[rank::ranks]


def endless(size, rows, *seed):
    return [id for turn in range(rows // size + 1) for id in shuffled(size, turn, seed)][:rows]


def test_content_that_changes_is_no_pass():
    def augmented(epoch, rank):
        return [id + 1000 * epoch for id in fair(64)(epoch, rank)]

    report = verdict(augmented, identity="content", size=64)
    assert (found(report), report.verdict.status) == ("?", 2)
    assert "--id" in report.inconclusive
    assert kinds(fair(64), identity="content") == ""


def test_one_epoch_of_content_needs_a_size_and_no_draws():
    assert "--size" in verdict(fair(64), identity="content", epochs=1).inconclusive
    assert kinds(fair(64), identity="content", epochs=1, size=64) == ""

    def drawing(epoch, rank):
        return batched(fair(64)(epoch, rank), generators=lambda ids: {"torch": ids[0]})

    assert kinds(drawing, identity="content", epochs=1, size=64) == "?"
    assert kinds(fair(64), epochs=1) == ""


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("known", [{}, {"size": 400}, {"length": 100}])
def test_a_part_of_an_epoch_shows_repeats(known, name):
    def repeating(epoch, rank):
        return [name(id) for id in drawn([1] * 400, 120, epoch)]

    def sound(epoch, rank):
        return [name(id) for id in shuffled(400, epoch)[:120]]

    assert kinds(repeating, ranks=1, stops=False, **known) == "epoch-bleed"
    assert kinds(sound, ranks=1, stops=False, **known) == ""


def test_an_endless_loader_may_begin_its_next_pass():
    stream = endless(50, 400)
    assert kinds(lambda epoch, _: stream[140 * epoch :][:140], ranks=1, stops=False) == ""
    assert kinds(lambda epoch, _: stream[48 * epoch :][:48], ranks=1, stops=False, size=50) == ""


def test_replacement():
    def independent(epoch, rank):
        return drawn([1] * 100, 48, epoch, rank)

    meant = {"intent": {"replacement": True}, "size": 100}
    assert "--replacement" in sentence(independent, "epoch-bleed", size=100)
    assert kinds(independent, **meant) == ""
    assert not any("--size" in gap for gap in verdict(independent, intent=meant["intent"]).unjudged)
    assert kinds(lambda epoch, _: independent(epoch, 0), **meant) == "replicated-stream"
    assert kinds(lambda _, rank: independent(0, rank), **meant) == "frozen-shuffle"

    def cloned_workers(epoch, rank):
        return by_turns([batched(independent(epoch, rank))] * 2)

    assert "worker 1 of rank" in sentence(cloned_workers, "replicated-stream", workers=2, **meant)


@pytest.mark.parametrize("name", NAMES)
def test_weights(name):
    def by(weights):
        return lambda epoch, rank: [name(id) for id in drawn(weights, 100, epoch, rank)]

    meant = {"intent": {"replacement": True, "weights": WEIGHTS}}
    assert kinds(by(WEIGHTS), **meant) == ""
    assert "where the weights give" in sentence(by([1] * 100), "wrong-frequency", **meant)
    assert kinds(by(WEIGHTS[::-1]), **meant) == "wrong-frequency"


def test_weights_that_are_scattered_summed_or_zero():
    def judged(actual, **intent):
        meant = {"replacement": True, **intent}
        return kinds(lambda epoch, rank: drawn(actual, 100, epoch, rank), intent=meant)

    assert judged([1] * 100, weights=shuffled(WEIGHTS)) == "wrong-frequency"
    assert judged(WEIGHTS, weights=[90] + [10] * 9, bucket=10) == ""
    assert judged([1] * 100, weights=[90] + [10] * 9, bucket=10) == "wrong-frequency"
    assert judged([1] * 20, weights=[0] + [1] * 19) == "wrong-frequency"


def test_a_small_bias_shows_over_many_epochs():
    def biased(epoch, rank):
        return drawn([6] * 10 + [1] * 90, 100, epoch, rank)

    meant = {"replacement": True, "weights": WEIGHTS}
    assert kinds(biased, epochs=1, intent=meant) == ""
    assert kinds(biased, epochs=20, intent=meant) == "wrong-frequency"


def test_a_frozen_draw_is_not_counted_again():
    meant = {"replacement": True, "weights": WEIGHTS}
    report = kinds(lambda _, rank: drawn(WEIGHTS, 100, rank), epochs=40, intent=meant)
    assert report == "frozen-shuffle"


def test_says_when_the_ids_do_not_fit_the_weights():
    meant = {"replacement": True, "weights": [1, 2]}
    report = verdict(lambda epoch, rank: drawn(WEIGHTS, 40, epoch, rank), intent=meant)
    assert found(report) == ""
    assert any("weights" in gap for gap in report.unjudged)


def mixed(shares, rows, *seed):
    """Of 300 samples and 20 more, each read in order and started over."""
    sources = [iter([*range(300)] * 9), iter([*range(300, 320)] * 99)]
    return [next(sources[source]) for source in drawn(shares, rows, seed)]


def test_mixtures():
    def oversampled(epoch, rank):
        return shuffled([*range(300), *[*range(300, 320)] * 5], epoch)[rank::2]

    assert "--mixture" in sentence(oversampled, "epoch-bleed")
    assert kinds(oversampled, intent={"mixture": True}) == ""

    meant = {"mixture": True, "weights": [1] * 300 + [15] * 20}
    assert kinds(lambda *_: mixed([1, 1], 400), ranks=1, epochs=30, intent=meant) == ""
    words = sentence(lambda *_: mixed([9, 1], 400), "wrong-frequency", ranks=1, intent=meant)
    assert "samples 0 to 299" in words or "samples 300 to 319" in words


def test_a_mixture_may_choose_a_source_for_each_batch():
    def loop(epoch, _):
        sources = drawn([1, 1], 6, epoch)
        return batched([300 * s + i for s in sources for i in shuffled(200, epoch, s)], 200)

    meant = {"mixture": True, "weights": [1] * 300 + [1.01] * 300}
    assert not verdict(loop, ranks=1, epochs=6, intent=meant).anomalies


def test_repeated_augmentation():
    def repeated(times):
        def loop(epoch, rank):
            return [id for id in shuffled(200, epoch) for _ in range(times)][rank::2][:100]

        return loop

    assert "--repeats 3" in sentence(repeated(3), "replicated-stream")
    meant = {"intent": {"repeats": 3}, "size": 200}
    assert kinds(repeated(3), **meant) == ""
    assert kinds(repeated(1), **meant) == "wrong-frequency"
    assert kinds(repeated(6), **meant) == "replicated-stream"


def test_fixed_length_epochs():
    def stream(rows):
        return lambda epoch, rank: endless(200, 2000)[rank::2][rows * epoch :][:rows]

    assert "--epoch-steps 10" in sentence(stream(40), "lost-in-flight", size=200)
    assert "--epoch-steps 35" in sentence(stream(140), "epoch-bleed", size=200)
    assert kinds(stream(40), epochs=6, size=200, intent={"epoch_steps": 10}) == ""
    assert kinds(stream(140), epochs=6, intent={"epoch_samples": 138}) == ""
    assert kinds(stream(44), intent={"epoch_steps": 10}) == "wrong-length"
    assert kinds(stream(36), intent={"epoch_steps": 10}) == "wrong-length"
    assert kinds(stream(36), stops=False, intent={"epoch_steps": 10}) == ""

    meant = {"intent": {"epoch_steps": 10}}
    assert kinds(lambda *_: range(40), **meant) == "replicated-stream"
    assert kinds(lambda *seed: shuffled(200, seed)[:40], **meant) == "rank-disagreement"


def test_a_length_that_each_worker_applies():
    def each_gives(rows):
        def loop(epoch, _):
            return by_turns(
                [batched(2 * id + w for id in endless(40, rows, epoch, w)) for w in range(2)]
            )

        return loop

    options = {"ranks": 1, "workers": 2}
    for known in {"intent": {"epoch_samples": 80}}, {"intent": {"epoch_steps": 20}}, {"length": 20}:
        words = sentence(each_gives(80), "wrong-length", **options, **known)
        assert "each of its 2 workers" in words
    assert kinds(each_gives(40), intent={"epoch_samples": 80}, **options) == ""
    assert kinds(each_gives(40), intent={"epoch_samples": 40}, **options) == "(wrong-length)"

    def unsplit(epoch, _):
        return by_turns([batched(shuffled(80, epoch, w)) for w in range(2)])

    assert kinds(unsplit, length=20, **options) == "replicated-stream"


@pytest.mark.parametrize("name", NAMES)
def test_replicas(name):
    def by(share, seed=lambda rank: 0):
        def loop(epoch, rank):
            return [name(id) for id in shuffled(64, epoch, seed(rank))[share(rank) :: 2]]

        return loop

    def judged(loop, **intent):
        return kinds(loop, ranks=4, size=64, intent={"replicas": 2, **intent})

    paired = by(lambda rank: rank // 2)
    assert "--replicas 2" in sentence(paired, "replicated-stream", ranks=4)
    assert judged(paired) == ""
    assert judged(by(lambda rank: rank % 2), replica_stride=2) == ""
    assert judged(by(lambda rank: (rank + 1) // 2 % 2)) == "replica-mismatch"
    assert judged(by(lambda rank: 0)) == "replicated-stream"
    assert judged(by(lambda rank: rank // 2, seed=lambda rank: rank // 2)) == "rank-disagreement"
    assert judged(lambda _, rank: paired(0, rank)) == "frozen-shuffle"


def test_a_replica_may_be_wrong_with_samples_that_no_other_rank_has():
    report = verdict(lambda _, rank: range(-8 * rank, 8 - 8 * rank), intent={"replicas": 2})
    assert found(report) == "replica-mismatch"
    lanes = report.anomalies[0]["picture"]["panels"][0]["lanes"]
    assert [sum(lane["firsts"]) for lane in lanes] == [8, 0]


def test_replicas_get_equal_content_and_make_whole_groups():
    def augmented(seed):
        def loop(epoch, rank):
            return batched(shuffled(32, epoch), content=lambda ids: [i + seed(rank) for i in ids])

        return loop

    meant = {"intent": {"replicas": 2}}
    assert kinds(augmented(lambda rank: 0), **meant) == ""
    assert "other content" in sentence(augmented(lambda rank: rank), "replica-mismatch", **meant)
    report = verdict(lambda epoch, rank: shuffled(32, epoch)[rank // 2 :: 2], ranks=3, **meant)
    assert "--replicas" in report.inconclusive


def padded(epoch, rank):
    order = shuffled(41, epoch)
    return [*order, order[0]][rank::2]


def test_stock_padding_is_a_note_only_in_training():
    assert kinds(padded, shuffle=True) == "padding-counted"
    assert kinds(padded, shuffle=True, stock_padding=True) == "(padding-counted)"
    evaluating = {"sequential": True, "stock_padding": True}
    assert kinds(padded, **evaluating) == "padding-counted"
    assert kinds(padded, gather={"gathered_rows": 42}, **evaluating) == "padding-counted"
    assert kinds(padded, gather={"gathered_rows": 41}, **evaluating) == "(padding-counted)"


def test_data_smaller_than_a_step_is_padded_and_not_replicated():
    assert kinds(lambda *_: range(4), size=4, stock_padding=True) == "(padding-counted)"
    assert kinds(lambda *_: range(8), size=8, stock_padding=True) == "replicated-stream"


def test_a_weight_for_each_class_in_place_of_each_sample():
    meant = {"intent": {"replacement": True, "weights": [1, 3]}, "size": 100}
    words = sentence(lambda *seed: drawn([1, 3], 48, seed), "wrong-frequency", **meant)
    assert "only the first 2 of the 100 samples have a weight" in words


def test_an_evaluation_may_repeat_its_weighted_draws():
    meant = {"intent": {"replacement": True, "weights": WEIGHTS}, "sequential": True}
    assert kinds(lambda _, rank: drawn(WEIGHTS, 100, rank), epochs=40, **meant) == ""


def test_content_that_changes_in_some_rows_is_no_dropped_tail():
    def flipped(epoch, rank):
        return [id + 1000 * (epoch > 0 and id % 8 == 0) for id in fair(64)(epoch, rank)]

    assert kinds(flipped, identity="content", size=64, workers=4) == "?"
    dropping = {"identity": "content", "size": 70}
    assert kinds(lambda epoch, rank: fair(70)(epoch, rank)[:32], **dropping) == ""


def test_rows_that_look_alike_are_no_pass():
    def labels(epoch, rank):
        return [id % 10 for id in fair(64)(epoch, rank)]

    assert "the same content" in verdict(labels, identity="content", size=64).inconclusive
