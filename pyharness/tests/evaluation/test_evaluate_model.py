"""What a worker of `parallel_test` does, run in this process."""

import argparse
import os
import pickle
import threading

import pytest
import safetensors.torch
import torch

from feedline._engine import pickling
from feedline._evaluation.checkpoints import load_weights
from feedline._evaluation.model import ModelJob, device_of


class Echo(torch.nn.Module):
    def forward(self, value):
        return value


@pytest.fixture(autouse=True)
def threads_are_restored():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


def job_of(sample, devices=("cpu",), data_func=lambda sample, _: {"value": sample}, neighbours=1):
    return ModelJob(Echo, {}, None, [sample], data_func, [*map(device_of, devices)], neighbours)


def result_of(job, worker=0):
    job.start(worker)
    return pickle.loads(job.compute(0))


def test_workers_are_dealt_to_the_devices_in_rotation():
    job = job_of(0, ["cpu", "meta"], lambda _, device: {"value": device.type})
    assert [result_of(job, worker) for worker in range(4)] == ["cpu", "meta"] * 2


def test_an_id_is_a_gpu():
    assert device_of(1) == device_of("1") == device_of("cuda:1") == torch.device("cuda", 1)


@pytest.mark.parametrize(("device", "words"), [(99, "no device cuda:99"), ("xla", "cannot use")])
def test_a_missing_device_is_named(device, words):
    with pytest.raises(ValueError, match=words):
        job_of(0, [device]).start(0)


@pytest.mark.parametrize(("chosen", "threads"), [(False, 2), (True, 8)])
def test_workers_share_the_cores_unless_the_user_has_chosen(chosen, threads, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": "8"} if chosen else {})
    torch.set_num_threads(8)
    job_of(0, neighbours=3).start(0)
    assert torch.get_num_threads() == threads


def test_tensors_are_found_in_any_object_and_come_alone():
    whole = torch.arange(1000.0, requires_grad=True) * 2
    sparse, half = torch.eye(2).to_sparse(), torch.ones(2, dtype=torch.bfloat16)
    result = result_of(job_of([argparse.Namespace(rows={"a": (whole[3:5],)}), sparse, half]))
    (row,) = result[0].rows["a"]
    assert row.tolist() == [6, 8]
    assert not row.requires_grad
    assert row.untyped_storage().nbytes() == 8
    torch.testing.assert_close(result[1:], [sparse, half])


def test_tensors_are_moved_to_the_cpu():
    # The one other device that every machine has, and it has no data to move.
    with pytest.raises(NotImplementedError, match="Cannot copy out of meta tensor"):
        result_of(job_of(argparse.Namespace(rows=[torch.ones(1, device="meta")])))


def test_a_data_set_of_views_goes_to_a_worker_as_one_tensor():
    images = torch.rand(100, 50, 50)
    dataset = list(zip(images.transpose(1, 2), torch.arange(100), strict=True))
    pickled = pickling.dumps(dataset)
    assert len(pickled) < 1.1 * images.nbytes
    torch.testing.assert_close(pickle.loads(pickled), dataset, rtol=0, atol=0)


def test_an_unpicklable_result_is_named():
    with pytest.raises(TypeError, match=r"result of sample 0 must be picklable.*lock"):
        result_of(job_of(threading.Lock()))


def test_data_func_must_give_keywords():
    with pytest.raises(TypeError, match="as a dict, not a tuple"):
        result_of(job_of(0, data_func=lambda sample, _: (sample,)))


def wrapped(state):
    return {f"module.{key}": value for key, value in state.items()}


@pytest.mark.parametrize(
    "save",
    [
        torch.save,
        lambda state, path: torch.save({"epoch": 3, "state_dict": wrapped(state)}, path),
        safetensors.torch.save_file,
        lambda state, path: safetensors.torch.save_file(wrapped(state), path),
    ],
)
def test_each_form_of_checkpoint_loads(save, tmp_path):
    saved, model = torch.nn.Linear(2, 3), torch.nn.Linear(2, 3)
    save(saved.state_dict(), tmp_path / "poids é")
    load_weights(model, tmp_path / "poids é")
    torch.testing.assert_close(model.state_dict(), saved.state_dict())


def test_a_layer_named_module_keeps_its_name(tmp_path):
    saved, model = (torch.nn.ModuleDict({"module": torch.nn.Linear(2, 3)}) for _ in range(2))
    torch.save(saved.state_dict(), tmp_path / "net.pt")
    load_weights(model, tmp_path / "net.pt")
    torch.testing.assert_close(model.state_dict(), saved.state_dict())


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [
        ({"weight": torch.ones(3, 2)}, RuntimeError, 'does not fit(.|\n)*Missing.*"bias"'),
        (torch.nn.Linear(2, 4).state_dict(), RuntimeError, "does not fit(.|\n)*size mismatch"),
        (torch.nn.Linear(2, 3), ValueError, "holds objects other than weights"),
        (torch.ones(1), ValueError, "holds no state dict"),
    ],
)
def test_the_wrong_checkpoint_is_refused(content, error, words, tmp_path):
    torch.save(content, tmp_path / "net.pt")
    with pytest.raises(error, match=f"net.pt {words}"):
        load_weights(torch.nn.Linear(2, 3), tmp_path / "net.pt")


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
@pytest.mark.parametrize("kept", [0, 3, -10])
def test_a_cut_off_checkpoint_is_refused(save, kept, tmp_path):
    model, path = torch.nn.Linear(2, 3), tmp_path / "net"
    save(model.state_dict(), path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="net is damaged"):
        load_weights(model, path)


def test_an_old_checkpoint_that_cannot_be_read_is_called_old(tmp_path):
    model, path = torch.nn.Linear(2, 3), tmp_path / "net.pt"
    torch.save(model.state_dict(), path, _use_new_zipfile_serialization=False)
    path.write_bytes(path.read_bytes()[:-10])  # Some versions of PyTorch would read it whole.
    with pytest.raises(ValueError, match="format from before PyTorch"):
        load_weights(model, path)
