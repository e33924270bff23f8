"""The runs that follow an audit's first: restores, and the same run again."""

import itertools
import json

import numpy as np
import pytest
import resumable_loaders as loaders

import feedline
from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.audit.launch import audit
from feedline._tools.audit.plan import Plan
from feedline._tools.common.errors import CommandError

POINTS = ["first", "middle", "late", "last", "end", "twice"]


def run(factory, keep=None, **options):
    return audit(Plan(factory, **{"id": ".", "ranks": 1} | options), "", keep=keep)


def kinds(findings):
    return {each["kind"] for each in findings}


def events(folder, trial, rank=0):
    lines = (folder / f"audit.{trial}.rank{rank}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


def loops(history):
    """The steps of each loop."""
    runs = [[]]
    for event in history:
        if event["call"] in ("reset", "abandon"):
            runs.append([])
        runs[-1] += event.get("batches", [])
    return [len(steps) for steps in runs]


def test_restores_at_each_point_and_runs_two_more_epochs(tmp_path):
    report = run(loaders.Exact, tmp_path, ranks=2, size=loaders.SIZE, resume_ranks=3)
    assert (report.verdict.status, report.notes) == (0, [])
    assert report.extent == {"ranks": 2, "epochs": 2, "restores": 9, "reruns": 1}
    trials = {point: events(tmp_path, f"resume-{point}", rank=1) for point in POINTS}
    assert {point: (h[1]["epoch"], h[1]["step"], loops(h)) for point, h in trials.items()} == {
        "first": (0, 1, [11, 12, 12]),
        "middle": (1, 6, [6, 12, 12]),
        "late": (1, 9, [3, 12, 12]),
        "last": (1, 12, [0, 12, 12]),
        "end": (1, 12, [12, 12]),
        "twice": (1, 9, [3, 12, 12]),
    }
    assert loops(events(tmp_path, "ranks-middle", rank=2)) == [4, 8, 8]
    assert judge("", [], histories_in(tmp_path)).verdict.status == 0


@pytest.mark.parametrize(
    ("loader", "options", "kind", "trial"),
    [
        (loaders.StartsOver, {}, "resume-replay", "resume-"),
        (loaders.CountsPrefetched, {}, "resume-skip", "resume-"),
        (loaders.ForgetsTheEpoch, {}, "resume-replay", "resume-"),
        (loaders.KeepsItsOffset, {}, "resume-poison", "resume-"),
        (loaders.EmptyAfterTheEnd, {}, "resume-skip", "resume-end"),
        (loaders.CountsFromTheRestore, {}, "resume-poison", "resume-twice"),
        (loaders.CountsSteps, {"resume_ranks": 2}, "resume-skip", "ranks-"),
        # A fork of one process for both runs would hide these two.
        (loaders.Unseeded, {}, "resume-replay", "resume-"),
        (loaders.OrderedByHash, {}, "resume-replay", "resume-"),
    ],
)
def test_names_a_wrong_resume(loader, options, kind, trial, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    report = run(loader, **options)
    assert kind in kinds(report.anomalies)
    assert all(each["witness"]["file"].startswith(f"audit.{trial}") for each in report.anomalies)


def test_a_state_is_pickled_at_once_and_restored_in_another_process():
    feedline.assert_audit_passes(loaders.SharesItsState, id=".", ranks=1)


def test_a_state_that_cannot_be_pickled_rules_out_a_pass():
    report = run(loaders.HoldsALock)
    assert (report.verdict.status, report.anomalies) == (2, [])
    assert "cannot be pickled" in report.inconclusive


def test_a_refusal_is_a_note():
    report = run(loaders.Refuses)
    assert (report.verdict.status, kinds(report.notes)) == (0, {"resume-refused"})
    assert not report.output


def test_one_epoch_of_unknown_length_has_only_its_first_point():
    report = run(loaders.Exact, epochs=1)
    assert (report.verdict.status, report.extent["restores"]) == (0, 1)
    assert any("only after the first step" in sentence for sentence in report.unjudged)


def test_resume_can_be_turned_off():
    feedline.assert_audit_passes(loaders.StartsOver, id=".", ranks=1, resume=False)


def test_hooks_name_another_way_to_resume():
    def save(loader):
        return loader.epoch, loader.used

    def restore(loader, state):
        loader.epoch, loader.used = state

    options = {"id": ".", "ranks": 1, "save_hook": save}
    feedline.assert_audit_passes(loaders.StartsOver, restore_hook=restore, **options)
    with pytest.raises(AssertionError, match="resume-replay"):
        feedline.assert_audit_passes(loaders.Exact, restore_hook=lambda *_: None, **options)


def test_a_restore_hook_may_return_the_rest_of_the_epoch():
    def skip(loader, state):
        loader.epoch = state["epoch"]
        return itertools.islice(loader, state["used"] // loaders.BATCH, None)

    report = run(loaders.StartsOver, save_hook=loaders.Exact.state_dict, restore_hook=skip)
    assert (report.verdict.status, report.extent["restores"]) == (0, 6)


def test_other_ranks_need_a_state():
    report = run(lambda: [[1], [2]], resume_ranks=2)
    assert "--save-hook" in report.inconclusive


def test_a_trial_that_cannot_start_costs_no_finding():
    def make(rank, world_size):
        assert world_size == 1, "one rank only"
        return loaders.StartsOver(rank, world_size)

    report = run(make, resume_ranks=2)
    assert kinds(report.anomalies) == {"resume-replay"}
    assert "in the trial ranks-first" in report.inconclusive
    assert "one rank only" in report.output


def test_trials_on_long_epochs_are_cut_short_and_still_tell(tmp_path):
    options = {"keywords": {"size": 800}, "trial_steps": 20}
    report = run(loaders.Exact, tmp_path, **options)
    assert (report.verdict.status, report.notes) == (0, [])
    assert any("--trial-steps" in sentence for sentence in report.unjudged)
    steps = {point: sum(loops(events(tmp_path, f"resume-{point}"))) for point in POINTS}
    assert steps == dict.fromkeys(POINTS, 20) | {"middle": 121}
    assert "resume-poison" in kinds(run(loaders.KeepsItsOffset, **options).anomalies)
    assert "resume-skip" in kinds(run(loaders.CountsPrefetched, **options).anomalies)


def test_an_endless_stream_resumes_within_its_steps():
    class Stream(loaders.Exact):
        def __iter__(self):
            while True:
                yield from super().__iter__()

    report = run(Stream, keywords={"size": 400}, steps=10)
    assert (report.verdict.status, report.extent["restores"]) == (0, 4)


@pytest.mark.parametrize(
    ("loader", "repeat", "found", "reruns"),
    [
        (loaders.Exact, True, set(), 2),
        (loaders.Unseeded, True, {"unrepeatable-run"}, 1),
        (loaders.IgnoresItsSeed, False, {"seed-ignored"}, 1),
        (lambda seed=0: np.arange(loaders.SIZE).reshape(-1, 8), False, set(), 1),
    ],
)
def test_runs_again_and_with_another_seed(loader, repeat, found, reruns):
    report = run(loader, repeat=repeat, resume=False)
    assert (kinds(report.anomalies), report.extent["reruns"]) == (found, reruns)


def test_a_seed_that_the_user_never_gave_may_fail():
    report = run(lambda seed=1: {1: [[0, 1], [2, 3]]}[seed])
    assert report.verdict.status == 0
    assert "The seed was not judged: with 1010 the loader fails." in report.unjudged


def test_trials_draw_apart_and_see_the_environment_that_the_first_run_saw(tmp_path, monkeypatch):
    """A stand-in for a library that is imported once for all trials."""
    library = tmp_path / "site-packages"
    library.mkdir()
    (library / "webdataset.py").write_text(
        "import os, numpy.random\nHOME, IMPORTER = os.environ.get('CACHE'), os.getpid()"
    )
    monkeypatch.syspath_prepend(library)

    def make(rank, world_size):
        import os

        assert "CACHE" not in os.environ
        os.environ["CACHE"] = "there"
        import webdataset

        with (tmp_path / "seen").open("a") as seen:
            print(webdataset.HOME, webdataset.IMPORTER, np.random.randint(2**62), file=seen)
        return loaders.Exact(rank, world_size)

    assert run(make).verdict.status == 0
    seen = [line.split() for line in (tmp_path / "seen").read_text().splitlines()]
    assert [len(set(column)) for column in zip(*seen, strict=True)] == [1, 2, 7]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"save_hook": print}, "give both"),
        ({"resume": False, "resume_ranks": 2}, "turned off"),
        ({"resume_ranks": 0}, "above 0"),
        ({"replicas": 2, "resume_ranks": 3}, "3 ranks do not make groups of 2"),
        ({"repeats": 0}, "above 0"),
        ({"weights": [1, -1]}, "not negative"),
        ({"weights": ["heavy"]}, "not a number"),
        ({"weights": "absent.txt"}, "cannot read absent.txt"),
        ({"packed": True}, "need ids"),
    ],
)
def test_refuses_options_that_make_no_sense(options, words):
    with pytest.raises(CommandError, match=words):
        feedline.assert_audit_passes(loaders.Exact, **options)
