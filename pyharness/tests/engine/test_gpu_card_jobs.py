"""Whole jobs on a GPU, each in a process of its own."""

import subprocess
import sys

import pytest
from pictures import image_folder

pytestmark = pytest.mark.gpu

TRAINING = """
import torch, torch.distributed, feedline
from torchvision import datasets, transforms as T

torch.distributed.init_process_group("nccl")
model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 32 * 32, 3)).cuda()
model = torch.nn.parallel.DistributedDataParallel(model)
data = datasets.ImageFolder("train", T.Compose([T.RandomResizedCrop(32), T.ToTensor(), {extra}]))
loader = feedline.DataLoader(data, 4, shuffle=True, num_workers=2, device="cuda")
for epoch in range(2):
    for images, labels in loader:
        torch.nn.functional.cross_entropy(model(images), labels).backward()
torch.distributed.destroy_process_group()
"""

EVALUATION = """
import torch
from feedline.evaluate import parallel_test

if __name__ == "__main__":
    model, data = torch.nn.Linear(4, 3).cuda(), list(torch.rand(9, 4))
    torch.save(model.state_dict(), "net.pt")
    results = parallel_test(
        torch.nn.Linear,
        {"in_features": 4, "out_features": 3},
        "net.pt",
        data,
        lambda sample, device: {"input": sample.to(device)},
        gpus=[0],
        workers_per_gpu=2,
    )
    torch.testing.assert_close(torch.stack(results).cuda(), model(torch.stack(data).cuda()))
"""


def run(folder, script, *command):
    (folder / "job.py").write_text(script)
    done = subprocess.run([*command, "job.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("extra", ["", "T.Lambda(torch.sqrt)"], ids=["native", "in workers"])
def test_a_watched_nccl_job_passes(tmp_path, extra):
    image_folder(tmp_path / "train", 22)
    watch = [sys.executable, "-m", "feedline", "watch"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    torchrun += ["--local-addr", "127.0.0.1"]
    assert "job.py: pass" in run(tmp_path, TRAINING.format(extra=extra), *watch, *torchrun)


def test_parallel_test_evaluates_on_the_card(tmp_path):
    run(tmp_path, EVALUATION, sys.executable)
