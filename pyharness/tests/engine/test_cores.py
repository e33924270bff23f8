import pytest

from feedline._engine import cores

V1 = "cpu,cpuacct/cpu.cfs_"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [2]),
        ("0::/job/step", {"job/step/cpu.max": "max 100000", "job/cpu.max": "400000 100000"}, [4]),
        ("3:cpu,cpuacct:/docker/1", {V1 + "quota_us": "50000", V1 + "period_us": "100000"}, [1]),
        ("3:cpu,cpuacct:/\n2:memory:/", {V1 + "quota_us": "-1", V1 + "period_us": "100000"}, []),
    ],
)
def test_quotas_are_found_in_both_kinds_of_cgroup(groups, files, expected, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cores.quotas(tmp_path)) == expected


def test_the_smallest_limit_holds(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(cores, "quotas", lambda _: [8, 3])
    assert cores.usable_cores() == 3
