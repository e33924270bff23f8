"""`feedline models`: its counts, its errors on one device or several, its record and its gate."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from typer.testing import CliRunner

from feedline._tools.cli import app
from feedline._tools.common.errors import CommandError
from feedline._tools.models import complexity, display, gate, record, zoo
from feedline._tools.models.rows import Bottleneck, Timing

SAMPLE = Path(__file__).parents[3] / "fixtures/models-v1.json"
NETS = """
import os, torch

def colour():
    net = torch.nn.Sequential(
        torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, 3, bias=False)
    )
    torch.nn.init.eye_(net[2].weight)
    net.pretrained_cfg = {"input_size": (3, 8, 8)}
    return net

def raises():
    return {}["lost"] if torch.distributed.get_rank() else colour()

def dies():
    return os._exit(9) if torch.distributed.get_rank() else colour()
"""


def models(*words):
    return CliRunner().invoke(app, ["models", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def nets(tmp_path):
    (tmp_path / "nets.py").write_text(NETS)
    return tmp_path / "nets.py"


@pytest.mark.parametrize(
    "row",
    [
        ("resnet50", 4_089_185_256, 25_557_032, 11_315_688),
        ("regnet_y_400mf", 401_849_056, 4_344_144, 3_892_496),
        ("regnet_x_3_2gf", 3_176_622_952, 15_296_552, 11_367_432),
    ],
)
def test_published_complexity(row):
    model, preprocessing = zoo.find(row[0], None, for_errors=False).build()
    found = complexity.count(model, preprocessing.shape)
    assert (found.flops, found.params, found.acts, found.uncounted) == (*row[1:], [])


def test_attention_is_reported():
    model, preprocessing = zoo.find("test_vit", None, for_errors=False).build()
    found = complexity.count(model, preprocessing.shape)
    assert found.uncounted == ["scaled_dot_product_attention in Attention"]


@pytest.fixture
def data(tmp_path):
    """Seven images, of which two have the colour of another class."""
    for n, (label, colour) in enumerate([(0, 0), (0, 0), (0, 1), (1, 1), (1, 1), (2, 2), (2, 0)]):
        (tmp_path / f"data/{label}").mkdir(parents=True, exist_ok=True)
        pixels = np.zeros((20, 20 + n, 3), np.uint8)
        pixels[..., colour] = 255
        Image.fromarray(pixels).save(tmp_path / f"data/{label}/{n}.png")
    return tmp_path / "data"


@pytest.mark.parametrize("devices", [pytest.param("cpu", marks=pytest.mark.full), "cpu,cpu"])
def test_each_image_counts_once(tmp_path, nets, data, devices, monkeypatch):
    # As in a shell on one node of a cluster.
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "4")
    out = tmp_path / "out.json"
    options = "--data", data, "--devices", devices, "--batch", 3, "--iterations", 2
    assert "is limited by the" in models(f"{nets}:colour", *options, "--json", out).stdout
    (row,) = record.read(out)
    assert (row.errors.images, row.errors.top1_percent) == (7, 200 / 7)
    assert row.global_batch == 3 * len(devices.split(","))
    assert models(f"{nets}:colour", "--data", data, "--no-timing", "--gate", out).exit_code == 0


def test_weights_from_a_file_on_a_file_list(tmp_path, nets, data):
    import torch

    # Red is now class 2 and blue class 0, so only the green of class 1 and the red of 2 are right.
    weights, listed, table = tmp_path / "w.pt", tmp_path / "list.txt", tmp_path / "table.md"
    torch.save({"state_dict": {"2.weight": torch.eye(3).flip(0)}}, weights)
    listed.write_text(
        "".join(f"{p.parent.name}/{p.name} {p.parent.name}\n" for p in data.glob("*/*"))
    )
    options = "--weights", weights, "--data", listed, "--data-root", data, "--no-timing"
    assert models(f"{nets}:colour", *options, "--markdown", table).exit_code == 0
    assert "| 57.14 | 0.00 |" in table.read_text()


@pytest.mark.parametrize(
    ("factory", "words"), [("dies", "rank 1 on cpu died"), ("raises", "raised KeyError: 'lost'")]
)
def test_a_failed_rank_ends_the_job(nets, factory, words):
    before = set(psutil.Process().children())
    with pytest.raises(Exception, match=words):
        models(f"{nets}:{factory}", "--devices", "cpu,cpu")
    assert set(psutil.Process().children()) <= before


def test_times_scale_to_batch_64_and_to_the_global_batch():
    (row,) = record.read(SAMPLE)
    row = replace(row, batch=32, devices=["cpu"] * 8, timing=Timing(5, 50, 0.025, 0.04, 0.06))
    assert row.inference_ms == pytest.approx(50)
    assert row.training_hours == pytest.approx(13.9016, abs=1e-4)  # 500,456 steps of 0.1 s.


@pytest.mark.parametrize(
    ("seconds", "limit", "cost"),
    [
        ((0.3, 0.1, 0.32), "loader, which takes 3.0", "220%"),
        ((0.1, 0.4, 0.44), "model, which takes 4.0", "10%"),
    ],
)
def test_the_slower_part_is_named_with_what_loading_costs(seconds, limit, cost):
    (row,) = record.read(SAMPLE)
    text = display.as_markdown([replace(row, bottleneck=Bottleneck(*seconds, "resize", 0.5))])
    assert f"is limited by the {limit} times as long" in text
    assert f"loading adds {cost}" in text


def test_gate():
    (row,) = record.read(SAMPLE)

    def outcomes(**changes):
        return "".join(f.outcome.name[0] for f in gate.compare([replace(row, **changes)], [row]))

    def slowed(factor):
        return replace(row.timing, eval_seconds=row.timing.eval_seconds * factor)

    assert outcomes(timing=slowed(1.09)) == "MMM"
    assert outcomes(timing=slowed(1.11)) == "MMD"
    assert outcomes(timing=slowed(2), hardware="another") == "MMN"
    assert outcomes(complexity=replace(row.complexity, flops=1)) == "DMM"
    assert outcomes(errors=replace(row.errors, top1_percent=90.01)) == "MDM"
    assert "\\<b\\>\\|" in display.as_markdown([replace(row, model="<b>|")])


def test_a_gate_with_no_row_in_common_fails(nets, tmp_path):
    (empty := tmp_path / "empty.json").write_text(record.as_json([]))
    for recorded in SAMPLE, empty:
        result = models(f"{nets}:colour", "--no-timing", "--gate", recorded)
        assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "The gate fails.")
    assert not gate.passes(list(gate.compare([], record.read(SAMPLE))))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"format": "feedl', "cut off"),
        ('{"version": 1}', "not a model table"),
        ('{"format": "feedline-models", "version": 2}', "version 2"),
        ('{"format": "feedline-models", "version": 1, "models": [{}]}', "damaged"),
    ],
)
def test_bad_records_are_refused(tmp_path, text, reason):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(CommandError, match=reason):
        record.read(tmp_path / "bad")
