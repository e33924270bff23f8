"""The samples in `fixtures/histories` of what audits and watched jobs write."""

import random
import shutil
from pathlib import Path

import pytest
from written_histories import found

from feedline._tools.audit.judging import histories_in, judge
from feedline._tools.common.errors import CommandError

SAMPLES = Path(__file__).parents[3] / "fixtures" / "histories"
MIDDLE = "audit.resume-middle.rank0.jsonl"


def verify(folder):
    return judge("", [], histories_in(folder))


def copy_of(sample, folder, *edit):
    """`edit` is a pattern of files, a text that they have, and what is to replace it once."""
    shutil.copytree(SAMPLES / f"v1-{sample}", folder, dirs_exist_ok=True)
    if edit:
        [path] = folder.glob(edit[0])
        assert edit[1] in path.read_text()
        path.write_text(path.read_text().replace(*edit[1:], 1))
    return folder


@pytest.mark.parametrize("sample", ["trials", "restarted", "packed"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_sample_passes(tmp_path, sample, saved):
    for path in copy_of(sample, tmp_path).iterdir():
        path.write_bytes(saved(path.read_text()).encode())
    assert found(verify(tmp_path)) == ""


@pytest.mark.parametrize(
    ("sample", "file", "old", "new", "kinds"),
    [
        ("trials", MIDDLE, '"saved":"middle"', '"saved":"late"', "resume-replay"),
        ("trials", MIDDLE, '"saved":"middle"', '"saved":"first"', "resume-replay"),
        ("trials", MIDDLE, "[22,4,16,21]", "[22,4,16]", "resume-skip"),
        ("trials", MIDDLE, "[22,4,16,21]", "[4,22,16,21]", "(resume-reorder)"),
        ("trials", MIDDLE, '"saved":"middle"', '"saved":"other"', "?"),
        ("trials", MIDDLE, '{"call":"end"}', "", "?"),
        ("trials", MIDDLE, '"ranks":1', '"ranks":2', "?"),
        ("trials", MIDDLE, '"ranks":1', '"ranks":1,"intent":{"replicas":0}', "?"),
        ("trials", MIDDLE, "[22,4,16,21]", "[22,4,16,", "?"),
        ("trials", MIDDLE, '"outcome":"stop"', '"outcome":"error"', "resume-poison"),
        ("trials", MIDDLE, '"outcome":"stop"', '"outcome":"hang"', "worker-hang"),
        ("trials", "*twice*", "[14,11,25,9]", "[14,11,25]", "resume-poison"),
        ("trials", "*seed*", '"seed":1009', '"seed":0', "unrepeatable-run"),
        ("packed", "*", "[0,2,2]", "[0,2,99]", "lost-in-flight"),
        ("packed", "*", '"b","c"]', '"b"]', "gather-mismatch"),
    ],
)
def test_its_members_are_read(tmp_path, sample, file, old, new, kinds):
    assert found(verify(copy_of(sample, tmp_path, file, old, new))) == kinds


@pytest.mark.parametrize(
    ("seed", "old", "new", "kinds"),
    [
        (0, "", "", ""),
        (0, '"content":[', '"content":[1', "unrepeatable-run"),
        (7, "", "", "seed-ignored"),
    ],
)
def test_a_rerun_has_the_same_order_just_if_it_has_the_same_seed(tmp_path, seed, old, new, kinds):
    unbroken = (SAMPLES / "v1-trials/audit.rank0.jsonl").read_text()
    again = unbroken.replace('"name":"audit"', '"name":"audit.again","trial_of":"audit"')
    again = again.replace('"seed":0', f'"seed":{seed}').replace(old, new)
    (tmp_path / "audit.rank0.jsonl").write_text(unbroken)
    (tmp_path / "audit.again.rank0.jsonl").write_text(again)
    assert found(verify(tmp_path)) == kinds


def test_trials_need_their_unbroken_run(tmp_path):
    (copy_of("trials", tmp_path) / "audit.rank0.jsonl").unlink()
    with pytest.raises(CommandError, match="only an audit's trials"):
        verify(tmp_path)


@pytest.mark.parametrize("sample", ["trials", "restarted"])
def test_lines_that_are_lost_or_out_of_place_never_stop_the_checker(tmp_path, sample):
    """`judge` raises if the checker gives no report."""
    dice = random.Random(sample)
    verdicts = set()
    for _ in range(60):
        path = dice.choice(sorted(copy_of(sample, tmp_path).iterdir()))
        header, *lines = path.read_text().splitlines(keepends=True)
        for _ in range(dice.randint(1, 4)):
            start, source = dice.randrange(len(lines)), dice.randrange(len(lines))
            lines[start : start + dice.randrange(12)] = lines[source : source + dice.randint(1, 3)]
        path.write_text(header + "".join(lines))
        verdicts.add(verify(tmp_path).verdict.status)
    assert verdicts >= {1, 2}
