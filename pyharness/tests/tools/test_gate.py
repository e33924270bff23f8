"""`feedline bench gate`. Verdicts are tested on made-up numbers and on counts, never on times."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from feedline._tools.common.errors import CommandError
from feedline._tools.gate import baseline, instructions, judging, report, runs, subject, timing
from feedline._tools.gate.baseline import Method, Record
from feedline._tools.gate.judging import Outcome
from feedline._tools.reports.findings import Verdict

ROOT = Path(__file__).parents[3]
SAMPLE = ROOT / "fixtures/gate-baseline-v1.json"
HERE = {"compiler": "GCC 12", "libjpeg": "build 1"}
# The samples of one round cost far more than those of another.
COSTS = np.random.default_rng(0).uniform(0.5e6, 1.5e6, 40)

needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="ci/setup installs it")


def timed(seed=0, work=1.0, waiting=0.0, machine=1.0, noise=0.03, environment=HERE):
    dice = np.random.default_rng(seed)
    series = {
        "running_ns": COSTS * work * machine * dice.lognormal(0, noise, 40),
        "waiting_ns": COSTS * waiting * dice.lognormal(0, noise, 40),
        "yardstick_ns": 3e6 * machine * dice.lognormal(0, noise, 40),
    }
    return Record(2, environment, {name: list(values) for name, values in series.items()})


def counted(factor=1.0, environment=HERE):
    return Record(1, environment, {"count": list(COSTS[:8] * factor)})


def outcomes(then, now):
    method = Method.INSTRUCTIONS if "count" in then.series else Method.TIME
    return [finding.outcome for finding in judging.judge("case", method, then, now)]


@pytest.mark.parametrize(
    ("factor", "outcome"),
    [
        (1, Outcome.STEADY),
        (1.01, Outcome.STEADY),
        (1.03, Outcome.WORSE),
        (0.9, Outcome.BETTER),
        (np.array([1.2, 0.8] * 4), Outcome.NOISY),
        (np.array([1] * 7 + [2]), Outcome.NOISY),
    ],
)
def test_counts_are_compared_round_by_round(factor, outcome):
    assert outcomes(counted(), counted(factor)) == [outcome]


@pytest.mark.parametrize(
    ("now", "running", "waiting"),
    [
        ({}, Outcome.STEADY, Outcome.STEADY),
        ({"machine": 2}, Outcome.STEADY, Outcome.STEADY),
        ({"work": 1.4, "machine": 0.6}, Outcome.WORSE, Outcome.STEADY),
        ({"waiting": 0.1}, Outcome.STEADY, Outcome.WORSE),
        ({"work": 1.25}, Outcome.NOISY, Outcome.STEADY),
    ],
)
def test_the_yardstick_tells_slow_code_from_a_slow_machine(now, running, waiting):
    assert outcomes(timed(), timed(seed=1, **now)) == [running, waiting]


def test_waiting_that_was_there_before_is_no_regression_on_a_faster_processor():
    assert set(outcomes(timed(waiting=0.5), timed(1, waiting=0.5, machine=0.7))) == {Outcome.STEADY}


def test_running_counts_for_its_share_of_the_whole_cost():
    then, now = timed(waiting=20), timed(1, work=1.6, waiting=20)
    assert set(outcomes(then, now)) == {Outcome.STEADY}


def test_a_few_stalls_are_ignored():
    now = timed(seed=1)
    now.series["waiting_ns"][7] = now.series["running_ns"][20] = 1e8
    assert set(outcomes(timed(), now)) == {Outcome.STEADY}


def test_heavy_noise_raises_no_alarm_and_intervals_hold_the_truth():
    pairs = [(timed(seed, noise=0.4), timed(seed + 100, noise=0.4)) for seed in range(100)]
    findings = [judging.judge("case", Method.TIME, *pair)[0] for pair in pairs]
    assert {finding.outcome for finding in findings} == {Outcome.STEADY, Outcome.NOISY}
    assert sum(each.change.low <= 0 <= each.change.high for each in findings) >= 95


def test_another_environment_never_gives_an_alarm():
    elsewhere = HERE | {"compiler": "GCC 14"}
    for factor in (0.5, 2):
        assert outcomes(counted(), counted(factor, elsewhere)) == [Outcome.NOT_COMPARABLE]
    assert outcomes(counted(), counted(1, elsewhere)) == [Outcome.STEADY]


def test_a_baseline_of_one_thread_is_not_compared_with_the_pipelines_own():
    now = counted(2, HERE | {"concurrency": "the pipeline's own"})
    assert outcomes(counted(), now) == [Outcome.NOT_COMPARABLE]
    assert "(was one thread" in judging.differences(counted(), now)[0]


def test_a_library_that_came_with_the_code_excuses_nothing():
    assert outcomes(counted(), counted(2, HERE | {"scipy": "1.0"})) == [Outcome.WORSE]


def compare(monkeypatch, then, *measurements, names=("case",)):
    """With `measurements` in place of what timing would give."""
    left = list(measurements)
    meter = replace(runs._METERS[Method.TIME], measure=lambda *_: left.pop(0))
    monkeypatch.setitem(runs._METERS, Method.TIME, meter)
    cases = [subject.Case(name, ()) for name in names]
    comparison = runs.compare(cases, {Method.TIME: {"case": then}})
    assert not left
    return comparison


def test_a_bad_time_must_repeat(monkeypatch):
    slow = timed(1, waiting=0.1)
    assert compare(monkeypatch, timed(), timed(1)).verdict is Verdict.PASS
    assert compare(monkeypatch, timed(), slow, timed(2)).verdict is Verdict.PASS
    assert compare(monkeypatch, timed(), slow, slow).verdict is Verdict.FAIL


def test_what_cannot_be_judged_is_inconclusive_and_says_why(monkeypatch, capsys):
    moved = timed(1, work=2, environment=HERE | {"compiler": "[b]GCC\x1b 14"})
    report.show(compare(monkeypatch, timed(), moved, names=("case", "new")))
    text = capsys.readouterr().out
    assert r"compiler is [b]GCC\x1b 14 (was GCC 12)" in text
    assert "Not comparable: case (running)" in text
    assert "has new; run this command with --record" in text
    assert text.endswith("INCONCLUSIVE\n")
    assert compare(monkeypatch, timed(), timed(1), names=("case", "new")).verdict.status == 2


def test_the_sample_baseline_is_read_and_written_back(tmp_path):
    recorded = baseline.read(SAMPLE)
    assert [records["rn50"].rounds for records in recorded.values()] == [8, 40]
    baseline.write(recorded, tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_text()) == json.loads(SAMPLE.read_text())

    as_on_windows = b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "copy.json").write_bytes(as_on_windows)
    assert baseline.read(tmp_path / "copy.json") == recorded


def test_an_edited_limit_is_used_and_outlasts_recording(tmp_path):
    path = tmp_path / "edited.json"
    path.write_text(SAMPLE.read_text().replace('"instructions": 0.02', '"instructions": 0.2'))
    baseline.renew(path, {Method.INSTRUCTIONS: {"rn50": counted()}})
    renewed = baseline.read(path)
    assert renewed[Method.TIME] == baseline.read(SAMPLE)[Method.TIME]
    assert outcomes(renewed[Method.INSTRUCTIONS]["rn50"], counted(1.1)) == [Outcome.STEADY]
    assert outcomes(renewed[Method.INSTRUCTIONS]["rn50"], counted(1.3)) == [Outcome.WORSE]


def test_any_text_survives_in_a_baseline(tmp_path):
    recorded = {Method.INSTRUCTIONS: {"é[\n]": counted(1, {"arguments": "size=[\n1] \udce9"})}}
    baseline.write(recorded, tmp_path / "odd.json")
    assert baseline.read(tmp_path / "odd.json") == recorded


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "upgrade feedline"),
        ('"version": 1', "<<<<<<<", "is not JSON"),
        ("feedline-gate-baseline", "other", "is not a baseline"),
        ('"count": [', '"count": [0, ', "damaged"),
        ('"count": [', '"count": [NaN, ', "damaged"),
        ('"running_ns": [', '"running_ns": [1, ', "damaged"),
        ('"waiting": 0.04', '"wating": 0.04', "damaged"),
        ('"steps"', '"stops"', "damaged"),
    ],
)
def test_a_damaged_baseline_is_refused(tmp_path, old, new, words):
    (tmp_path / "bad.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(CommandError, match=words):
        baseline.read(tmp_path / "bad.json")


PIPELINES = """
import os
import numpy as np
from nvidia.dali import fn, pipeline_def

import itertools

print("Words that are no reply")

def sample(info):
    if info.idx_in_epoch >= 6:
        raise StopIteration
    # It makes no objects, whose cost varies by a twelfth with the state of Python's heap.
    return np.array([sum(itertools.repeat(1, 4 * int(os.environ.get("WORK", 20_000))))])

@pipeline_def(batch_size=3, num_threads=4, py_num_workers=2)
def summing():
    return fn.external_source(sample, batch=False, parallel=True)

@pipeline_def(batch_size=1)
def empty():
    return fn.external_source(iter([]))

@pipeline_def
def raising():
    return fn.external_source(lambda: 1 / 0)

def built():
    pipeline = summing(timeout=1e-9)
    pipeline.build()
    raise ValueError(f"its seed is {pipeline.seed}, and it gave {len(pipeline.run()[0])}")

def dying():
    print("Last words", flush=True)
    os._exit(3)
"""


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "my pipelines.py").write_text(PIPELINES)

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "feedline", "bench", "gate", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )

    return run


@needs_valgrind
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_tenth_more_work_in_a_users_workers_fails(gate, tmp_path, method):
    target = ["my pipelines.py:summing", f"py_start_method={method}"]
    recording = gate(*target, "--record", "--only=instructions")
    assert (recording.returncode, recording.stderr) == (0, "")
    recorded = baseline.read(tmp_path / "my pipelines.summing.baseline.json")
    assert {"compiler", "libc", "numpy"} <= set(
        recorded[Method.INSTRUCTIONS]["summing"].environment
    )

    done = gate(*target, WORK="22000")
    assert (done.returncode, done.stderr) == (1, "")
    assert "Worse: summing (instructions)" in done.stdout


FORKING = """
work() { while read -r _; do for ((i = 0; i < $1; i++)); do :; done; echo; done; }
coproc work "$1"
echo '{"versions": {}}'
while read -r _; do
  echo >&"${COPROC[1]}"
  read -r _ <&"${COPROC[0]}"
  echo '{"samples": 1}'
done
"""


@needs_valgrind
def test_a_forked_workers_instructions_are_counted():
    def count(loops):
        case = subject.Case("forking", ("bash", "-c", FORKING, "bash", str(loops)))
        return instructions.count(case, 1, 1, lambda: None).series["count"][0]

    assert count(200) > 5 * count(1)


def test_timing_crosses_epochs_with_the_pipelines_workers_and_restores_the_affinity(tmp_path):
    (tmp_path / "timed.py").write_text(PIPELINES.replace("nvidia.dali", "feedline"))
    [case] = subject.cases_of(f"{tmp_path}/timed.py:summing", [])
    with subject.started(case) as running:
        assert running.run(5).samples == 15
        assert len(running.pids()) == 3

    before = os.sched_getaffinity(0)
    record = timing.time_rounds(case, 3, 4, lambda: None)
    assert os.sched_getaffinity(0) == before
    baseline.write({Method.TIME: {"summing": record}}, tmp_path / "timed.json")
    assert baseline.read(tmp_path / "timed.json")[Method.TIME]["summing"].rounds == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["my pipelines.py"], "write it as FILE.py:NAME"),
        (["my pipelines.py:summing"], "no baseline my pipelines.summing.baseline.json; make one"),
        (["my pipelines.py:summing", "--record", "--baseline=my pipelines.py"], "it is the input"),
        (["my pipelines.py:absent", "--record", "--only=time"], "has no function 'absent'"),
        (["my pipelines.py:empty", "--record", "--only=time"], "ran out of batches"),
        (["my pipelines.py:raising", "--record", "--only=time"], "ZeroDivisionError"),
        (["my pipelines.py:built", "--record", "--only=time"], "its seed is 0, and it gave 3"),
        (["my pipelines.py:dying", "--record", "--only=time"], "exited with 3"),
    ],
)
def test_mistakes_are_answered_without_a_traceback(gate, arguments, words):
    done = gate(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_without_valgrind_it_says_what_to_do(gate):
    assert (
        "install it, or add --only time"
        in gate("my pipelines.py:summing", "--record", PATH="").stderr
    )
