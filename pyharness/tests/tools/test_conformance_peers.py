"""The adapters of the loaders that read their own files. ci/cross-check runs their whole suites."""

import pytest
from dali_oracle import PEERS

from feedline._tools.check import runner, testee

# It has ranks, workers, a shuffle and several epochs.
CASE = "exact-epochs/early-break/R=2,shuffle=yes,W=2"


@pytest.mark.peers
@pytest.mark.parametrize(
    "loader", ["datasets", "datasets-streaming", "webdataset", "litdata", "mosaicml"]
)
def test_two_ranks_give_each_sample_once(loader):
    report = runner.run(testee.command(loader, PEERS), only=[CASE])
    [scenario] = report["scenarios"]
    [case] = scenario["cases"]
    assert (case["name"], case["verdict"]) == (CASE, "pass"), case
