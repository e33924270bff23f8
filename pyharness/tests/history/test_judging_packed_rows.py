"""Rows of many ids or of spans, and what a job gathers."""

import pytest
from written_histories import batched, found, kinds, sentence, shuffled, verdict

LENGTHS = [3 + 7 * id % 11 for id in range(40)]


def packed(rows, size=2):
    """Batch records of rows that are lists of ids, or of (id, start, end) pieces."""
    records = []
    for start in range(0, len(rows), size):
        entries = [entry for row in rows[start : start + size] for entry in row]
        record = {"members": [len(row) for row in rows[start : start + size]]}
        if isinstance(entries[0], tuple):
            record["spans"] = [[first, end, LENGTHS[id]] for id, first, end in entries]
            entries = [f"doc-{id}" for id, _, _ in entries]
        records.append(record | batched(entries, len(entries))[0])
    return records


def chunked(documents, width=8, keep_remainder=True):
    """Joins the documents end to end, and cuts that into rows."""
    rows, room = [[]], width
    for id in documents:
        start = 0
        while start < LENGTHS[id]:
            if room == 0:
                rows, room = [*rows, []], width
            end = min(LENGTHS[id], start + room)
            rows[-1].append((id, start, end))
            room, start = room - (end - start), end
    return rows if keep_remainder or room == 0 else rows[:-1]


@pytest.mark.parametrize("keep_remainder", [True, False])
def test_documents_may_run_on_from_row_to_row_and_rank_to_rank(keep_remainder):
    def loop(epoch, rank):
        rows = chunked(shuffled(40, epoch), keep_remainder=keep_remainder)
        return packed(rows[: len(rows) // 2 * 2][rank::2])

    assert kinds(loop, size=40, epochs=8) == ""


def test_a_document_that_is_cut_to_fit():
    def loop(width):
        return lambda *_: packed([[(id, 0, min(LENGTHS[id], width))] for id in range(40)])

    assert kinds(loop(13), ranks=1) == ""
    words = sentence(loop(12), "lost-in-flight", ranks=1)
    assert "tokens 0 to 11 of sample 'doc-3' at step 1, and token 12 never came" in words


def test_a_token_that_is_lost_at_each_split():
    rows = [
        [(id, start + (start > 0), end) for id, start, end in row] for row in chunked(range(40))
    ]
    assert kinds(lambda *_: packed(rows), ranks=1) == "lost-in-flight"


def test_rows_that_come_again():
    rows = chunked(range(40))
    assert kinds(lambda *_: packed(rows)) == "replicated-stream"
    ends = [[(3, 0, 8)], [(3, 8, 13)], [(3, 8, 13)], [(0, 0, 3)]]
    assert "tokens 8 to 12" in sentence(lambda *_: packed(ends, 1), "epoch-bleed", ranks=1)
    windows = [[(3, 0, 8)], [(3, 4, 12)], [(3, 8, 13)], [(0, 0, 3)]]
    assert kinds(lambda *_: packed(windows, 1), ranks=1) == ""


def test_a_span_must_lie_in_its_document():
    report = verdict(lambda *_: packed([[(0, 2, 9)]]), ranks=1)
    assert "line 3 of loader.rank0.jsonl: tokens 2 to 9 are no span" in report.inconclusive


@pytest.mark.parametrize("size", [1, 2, 3])
def test_tokens_that_identify_themselves(size):
    def judged(rows):
        return verdict(lambda *_: packed(rows, size), ranks=1, size=10)

    report = judged([[0, 1, 2], [6, 7, 8], [4, 5, 9]])
    assert found(report) == "lost-in-flight"
    assert "without [3]" in report.anomalies[0]["sentence"]
    assert found(judged([[0, 1, 2], [6, 7, 8], [4, 5, 9], [3]])) == ""
    assert found(judged([[0, 1, 2], [3, 4, 5], [6, 7, 8]])) == ""


def test_tokens_that_identify_themselves_by_text():
    def judged(rows):
        named = [[f"token-{id}" for id in row] for row in rows]
        return kinds(lambda *_: packed(named), ranks=1, size=13)

    assert judged([[0, 1, 2], [4, 5, 6], [7, 8, 9], [10, 11, 12]]) == "lost-in-flight"
    assert judged([[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]]) == ""


def test_each_rank_may_drop_the_remainder_of_its_own_tokens():
    def loop(_, rank):
        return packed([list(range(20 * rank + at, 20 * rank + at + 3)) for at in range(0, 18, 3)])

    assert kinds(loop, size=40) == ""
    assert kinds(loop, size=80) == "double-sharding"


@pytest.mark.parametrize(("member", "name"), [("gathered", int), ("gathered_keys", "{:02}".format)])
def test_a_gather_against_what_was_delivered(member, name):
    def judged(ids):
        gather = {member: [name(id) for id in ids]}
        return verdict(lambda _, rank: map(name, range(rank, 32, 2)), gather=gather)

    assert found(judged(range(32))) == found(judged(shuffled(32))) == ""
    short = judged(range(24))
    assert found(short) == "gather-mismatch"
    assert "gathered 24 results, where the ranks were given 32" in short.anomalies[0]["sentence"]
    assert found(judged([*range(31), 0])) == found(judged([*range(32), 0])) == "gather-mismatch"


@pytest.mark.parametrize("identity", ["ids", "content"])
@pytest.mark.parametrize(
    ("rows", "kind"), [(32, ""), (24, "gather-mismatch"), (0, "gather-mismatch")]
)
def test_a_gather_that_is_only_counted(rows, kind, identity):
    gather = {"gathered_rows": rows}
    assert kinds(lambda _, rank: range(rank, 32, 2), gather=gather, identity=identity) == kind
