import pytest
from dali_oracle import PEERS


def pytest_configure(config):
    config.addinivalue_line("markers", "peers: needs the loaders that ci/peers installs")
    config.addinivalue_line("markers", "gpu: needs a card")


def pytest_runtest_setup(item):
    if item.get_closest_marker("peers") and not PEERS.exists():
        pytest.skip("ci/peers installs the peers")
