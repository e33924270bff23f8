import os

import pytest
from dali_oracle import PEERS
from stand_in import LEGACY, OTHER_STREAM, STAND_IN, STREAM, StandIn

# A process that has used a card cannot fork, so only ci/gpu, which asks for one, may see it.
ASKS_FOR_A_CARD = os.environ.get("FEEDLINE_DEVICE") == "cuda"
if not ASKS_FOR_A_CARD:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_configure(config):
    config.addinivalue_line("markers", "peers: needs the loaders that ci/peers installs")
    config.addinivalue_line("markers", "gpu: needs a card")
    config.addinivalue_line("markers", "full: a slow variant of another test, run if FULL=1")


@pytest.fixture(autouse=True)
def no_earlier_checkpoint(monkeypatch):
    """Each test is a job of its own, which has not loaded what another test's did."""
    monkeypatch.setattr("feedline._history.frameworks.loaded_checkpoint", "")


@pytest.fixture(autouse=True)
def chosen_checker(monkeypatch):
    """ci/sanitize names its own build of the checker in CHECKER."""
    if checker := os.environ.get("CHECKER"):
        monkeypatch.setattr("feedline._tools.audit.judging.native.path", lambda _: checker)


@pytest.fixture
def gpu(monkeypatch):
    """Pipelines are built on the stand-in GPU."""
    monkeypatch.setenv("FEEDLINE_GPU_BACKEND", str(STAND_IN))
    monkeypatch.delenv("FEEDLINE_DEVICE", raising=False)
    library = StandIn()
    yield library
    library.set("capacity", 2**63 - 1)
    library.set("jpeg_unit", 2)
    library.set("refused_file_size", 0)
    for stream in (LEGACY, STREAM, OTHER_STREAM):
        library.synchronize(stream)


def pytest_runtest_setup(item):
    if item.get_closest_marker("peers") and not PEERS.exists():
        pytest.skip("ci/peers installs the peers")
    if item.get_closest_marker("gpu") and not ASKS_FOR_A_CARD:
        pytest.skip("ci/gpu runs it")
    if item.get_closest_marker("full") and os.environ.get("FULL") != "1":
        pytest.skip("FULL=1 runs it")
