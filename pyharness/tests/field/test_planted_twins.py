"""A small twin of each bug in `field_cases.py`, which needs none of its libraries but PyTorch."""

import re
from pathlib import Path

import pytest
from field_cases import BUGS, TRAINPARITY
from field_runs import assert_names

PLANTED = ("broken=True", "broken=False")
ONE_RANK = "--ranks 1 --id . --size 96"
#: By the reports that it stands for: a command, and how that ends with the fault and without.
TWINS = {
    "datasets#8408": (f"planted.py:LosesItsBuffer {ONE_RANK}", PLANTED),
    "datasets#7447 litdata#316": (f"planted.py:RestoresInEveryEpoch {ONE_RANK}", PLANTED),
    "meta-pytorch/data#1437": (f"planted.py:SavesAFinishedEpoch {ONE_RANK}", PLANTED),
    "webdataset#172": ("planted.py:frozen_shards --ranks 1 --id id", PLANTED),
    "lightning#20412": ("with_torch.py:high_half_seeds --ranks 1 --id 0", PLANTED),
    "accelerate#952": (
        "planted.py:split_undone broken=False --id . --gather-hook",
        ("gather_all_but_the_last", "gather_all"),
    ),
    "trl#4554": ("planted.py:packing --ranks 1 --id input_ids --packed --size 10", PLANTED),
    "webdataset#303": (
        f"planted.py:length_for_each_worker {ONE_RANK} --replacement --epoch-steps 24",
        PLANTED,
    ),
    "pytorch#31771": ("planted.py:frozen_order --id .", PLANTED),
    "mlcommons/training#625": ("planted.py:seed_by_rank --id .", PLANTED),
    "pytorch#30599 datasets#3423 torchtitan#291": (
        "planted.py:copy_in_each_worker --ranks 1 --id .",
        PLANTED,
    ),
    "datasets#7868 datasets#8568": ("planted.py:split_undone --id .", PLANTED),
    "accelerate#4276": ("planted.py:split_twice --id . --size 96", PLANTED),
    "detectron2#5035": (
        "with_torch.py:round_robin --ranks 1 --id 0 --size 46",
        ("chunk=1", "chunk=8"),
    ),
    "webdataset#188": ("planted.py:too_few_shards --id .", PLANTED),
    "litdata#402": (f"planted.py:ShortBatchForEachWorker {ONE_RANK}", PLANTED),
    "copied-generator": (
        "with_torch.py:own_generator --ranks 1 --id 0",
        ("reseeded=False", "reseeded=True"),
    ),
}


def test_every_bug_has_a_twin():
    assert sorted(" ".join(TWINS).split()) == sorted(BUGS)


@pytest.mark.parametrize("reports", TWINS)
def test_names_the_twin_as_it_does_the_bug(reports, tmp_path):
    command, (broken, _) = TWINS[reports]
    (kind,) = {BUGS[report].kinds.split()[0] for report in reports.split()}
    assert_names(kind, f"audit {command} {broken}", tmp_path)


@pytest.mark.parametrize(
    "reports",
    [
        pytest.param(reports, marks=[pytest.mark.full] if "with_torch" in command else [])
        for reports, (command, _) in TWINS.items()
    ],
)
def test_passes_the_twin_once_mended(reports, tmp_path):
    command, (_, mended) = TWINS[reports]
    assert_names("", f"audit {command} {mended}", tmp_path)


def test_the_manual_has_the_results_that_the_tables_insist_on():
    page = (Path(__file__).parents[3] / "docs/real-bugs.md").read_text()
    rows = [line.split(" | ") for line in page.splitlines() if re.match(r"\| \S+#\d", line)]
    said = {row[0][2:]: (re.findall("`(.*?)`", row[-2]), "Finds" in row[-1]) for row in rows}
    assert said == {
        report: (bug.kinds.split(), TRAINPARITY.get(report, (None, False))[1])
        for report, bug in BUGS.items()
        if "#" in report
    }
