"""The page's pictures, drawn from what the checker makes of small histories."""

import json
import random
import re
import subprocess

from feedline._engine import native
from feedline._tools.reports import Audit
from feedline._tools.reports.page import as_html


def page_of(tmp_path, epochs, field="ids", **workload):
    """`epochs` holds samples by epoch, rank and step."""
    ranks = len(epochs[0])
    lines = [{"history": 1, "promises": ["partition", "steps", "shuffle"]}]
    for rank in range(ranks):
        settings = {"identity": "ids", "rank": rank, "ranks": ranks, **workload}
        events = [{"call": "open", "workload": settings}]
        for epoch in epochs:
            events += [{"call": "next", "batches": [{field: step}]} for step in epoch[rank]]
            events += [{"call": "next", "outcome": "stop"}, {"call": "reset"}]
        lines += [{"loader": rank, **event} for event in events]
    history = tmp_path / "history.jsonl"
    history.write_text("".join(f"{json.dumps(line)}\n" for line in [*lines, {"call": "end"}]))
    judge = [native.path("bin/feedline-conformance"), "judge", history]
    result = json.loads(subprocess.run(judge, capture_output=True).stdout)
    return as_html(Audit("mine", anomalies=result["anomalies"]))


def bars(page, kind):
    """The left edge and the height of each bar, by strip."""
    paths = re.findall(f'<path class="{kind}" d="([^"]*)"/>\n', page)
    return [re.findall(r"M([\d.]+) [\d.]+h[\d.]+v([\d.]+)", path) for path in paths]


def test_repeated_and_missing_samples_are_marked_where_they_are(tmp_path):
    page = page_of(tmp_path, [[[[0, 1]], [[3, 0]]]], size=4)
    assert bars(page, "repeated") == [[], [("0.0", "14.0")], [("0.0", "14.0")]]
    assert bars(page, "missing") == [[], [], [("72.0", "14.0")]]
    assert "1 repeated, 1 missing" in page
    assert re.search(r'"witnessed">\s*<span class="sample">3</span> <span class="again">0<', page)


def test_one_missing_sample_of_many_is_seen_on_a_small_page(tmp_path):
    steps = [list(range(start, start + 500)) for start in range(0, 100_000, 500)]
    steps[-1][-1] = 0
    page = page_of(tmp_path, [[steps]], size=100_000)
    assert bars(page, "missing") == [[("711.0", "4.8")]]
    assert len(page) < 30_000


def test_a_frozen_shuffle_draws_the_same_dots_twice(tmp_path):
    order = random.Random(0).sample(range(5000), 5000)
    first, second = re.findall(r'class="dots".* d="(.*)"', page_of(tmp_path, 2 * [[[order]]]))
    assert first == second
    assert 400 < first.count("M") <= 800


def test_keys_stay_text(tmp_path):
    page = page_of(tmp_path, [[[["<b>\x1b", "a", "<b>\x1b"]]]], "keys", size=3)
    assert "<b>\\x1b" not in page
    assert '<span class="again">&lt;b&gt;\\x1b</span>' in page


def test_a_rank_with_no_samples_is_drawn(tmp_path):
    assert "<b>stop</b>" in page_of(tmp_path, [[[[], []], []]])
