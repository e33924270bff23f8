"""Writes small histories of imagined loaders, and has the checker judge them."""

import hashlib
import json
import random
import tempfile
from pathlib import Path

from feedline._tools.audit.judging import histories_in, judge


def shuffled(items, *seed):
    items = list(range(items) if isinstance(items, int) else items)
    return random.Random(repr(seed)).sample(items, len(items))


def drawn(weights, rows, *seed):
    return random.Random(repr(seed)).choices(range(len(weights)), weights, k=rows)


def buffered(samples, size, *seed):
    dice, buffer = random.Random(repr(seed)), []
    for sample in samples:
        buffer.append(sample)
        if len(buffer) >= size:
            yield buffer.pop(dice.randrange(len(buffer)))
    yield from dice.sample(buffer, len(buffer))


def digest(*parts):
    return int(hashlib.sha1(repr(parts).encode()).hexdigest()[:12], 16)


def batched(samples, size=4, **members):
    """Batch records. A member is a function of the batch's samples, or a constant."""
    samples = list(samples)
    batches = [samples[start : start + size] for start in range(0, len(samples), size)]
    return [
        {"keys" if isinstance(batch[0], str) else "ids": batch}
        | {name: value(batch) if callable(value) else value for name, value in members.items()}
        for batch in batches
    ]


def by_turns(workers):
    """Interleaves each worker's batch records, as a DataLoader does."""
    return [
        batches[turn] | {"worker": worker}
        for turn in range(max(map(len, workers)))
        for worker, batches in enumerate(workers)
        if turn < len(batches)
    ]


def verdict(loop, *, ranks=2, epochs=2, stops=True, length=None, gather=None, told=(), **workload):
    """`loop(epoch, rank)` gives batch records, or samples to make them of.

    `told` has what the job gave to set_epoch before each loop, or None.
    """
    with tempfile.TemporaryDirectory() as folder:
        for rank in range(ranks):
            settings = {"identity": "ids", "rank": rank, "ranks": ranks} | workload
            events = [{"call": "open", "workload": settings}]
            for epoch in range(epochs):
                given = list(loop(epoch, rank))
                batches = given if given and isinstance(given[0], dict) else batched(given)
                events += [{"call": "reset" if stops else "abandon"}] * (epoch > 0)
                if told and told[epoch] is not None:
                    events[-1]["told"] = told[epoch]
                events += [{"call": "length", "length": length}] * (length is not None)
                events += [{"call": "next", "batches": [batch]} for batch in batches]
                events += [{"call": "next", "outcome": "stop"}] * stops
                events += [{"call": "gather", **gather}] if gather else []
            header = {"history": 1, "promises": ["partition", "steps", "shuffle"]}
            lines = [header, *(event | {"loader": rank} for event in events), {"call": "end"}]
            path = Path(folder, f"loader.rank{rank}.jsonl")
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return judge("", [], histories_in(Path(folder)))


def found(report):
    """The kinds of anomalies, those of notes in brackets, and "?" if it could not be judged."""
    kinds = [anomaly["kind"] for anomaly in report.anomalies]
    notes = [f"({note['kind']})" for note in report.notes]
    return " ".join([*kinds, *notes, *["?"] * bool(report.inconclusive)])


def kinds(loop, **options):
    return found(verdict(loop, **options))


def sentence(loop, kind, **options):
    """Of the only anomaly, which must be of this kind."""
    report = verdict(loop, **options)
    assert found(report) == kind
    return report.anomalies[0]["sentence"]
