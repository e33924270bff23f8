"""PyTorch's real CUDA tensors."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from card import numbered
from pictures import image_folder
from pipelines import pipeline
from torchvision import transforms as T
from torchvision.datasets import ImageFolder

import feedline as dali
from feedline import fn
from feedline._engine import to_torch
from feedline.plugin.adapters import DoubleBufferIterator, RemovePaddingIterator
from feedline.plugin.pytorch import DALIGenericIterator, LastBatchPolicy, feed_ndarray

pytestmark = pytest.mark.gpu


def stall():
    """Keeps the current stream busy for about a fifth of a second."""
    torch.cuda._sleep(400_000_000)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "float16", "float32", "bool"])
def test_both_protocols_share_the_memory(dtype):
    samples = (np.arange(24).reshape(2, 3, 4) % 5).astype(dtype)
    tensor = pipeline(fn.external_source(lambda: samples).gpu()).run()[0].as_tensor()
    for shared in (torch.from_dlpack(tensor), torch.as_tensor(tensor, device="cuda")):
        assert (shared.is_cuda, shared.data_ptr()) == (True, tensor.data_ptr())
        np.testing.assert_array_equal(shared.cpu().numpy(), samples, strict=True)


def test_each_pipeline_delivers_on_its_own_device():
    devices = range(min(torch.cuda.device_count(), 2))
    step = next(DALIGenericIterator([numbered(device) for device in devices], ["x"]))
    assert [part["x"].device for part in step] == [torch.device("cuda", i) for i in devices]
    assert torch.cuda.current_device() == 0
    with pytest.raises(ValueError, match="device_id"):
        numbered(torch.cuda.device_count()).build()


@pytest.mark.parametrize("side_stream", [False, True])
@pytest.mark.parametrize("adapt", [iter, DoubleBufferIterator])
def test_a_stream_that_lags_still_sees_its_batches(side_stream, adapt):
    with torch.cuda.stream(torch.cuda.Stream() if side_stream else None):
        steps = adapt(DALIGenericIterator(numbered(), ["x"]))
        seen = torch.empty(40, 2, 1024, device="cuda")
        stall()
        for row in seen:
            row.copy_(next(steps)[0]["x"])
        assert [row.unique().tolist() for row in seen.cpu()] == [[n] for n in range(40)]


@pytest.mark.parametrize("is_control", [False, True])
def test_batches_that_a_side_stream_prefetches_last_until_they_are_read(monkeypatch, is_control):
    if is_control:
        monkeypatch.setattr(to_torch, "to_torch", to_torch.shared)
    steps = DALIGenericIterator(numbered(), ["x"])
    side, training = torch.cuda.Stream(), torch.cuda.Stream()
    seen = torch.empty(40, 2, 1024, device="cuda")
    with torch.cuda.stream(training):
        stall()
        for row in seen:
            with torch.cuda.stream(side):
                batch = next(steps)[0]["x"]
            training.wait_stream(side)
            batch.record_stream(training)
            row.copy_(batch)
        numbers = [row.unique().tolist() for row in seen.cpu()]
    assert (numbers == [[n] for n in range(40)]) != is_control


def test_a_double_buffer_does_not_wait_for_the_stream():
    steps = DoubleBufferIterator(DALIGenericIterator(numbered(), ["x"]))
    addresses = {next(steps)[0]["x"].data_ptr() for _ in range(20)}
    torch.cuda.synchronize()
    stall()
    addresses.add(next(steps)[0]["x"].data_ptr())
    assert not torch.cuda.current_stream().query()
    assert len(addresses) == 1


def test_a_graph_is_captured_beside_running_pipelines_and_replays_on_a_double_buffer():
    steps, other = DoubleBufferIterator(DALIGenericIterator(numbered(), ["x"])), numbered()
    batch, total = next(steps)[0]["x"], torch.zeros(2, 1024, device="cuda")
    other.run()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        total += batch
        _held = [other.run() for _ in range(10)]  # Its threads allocate, copy and wait meanwhile.
    stall()
    for _ in range(20):
        next(steps)
        graph.replay()
    assert total.unique().tolist() == [sum(range(21))]


@pytest.mark.parametrize("pin_memory", [False, True])
def test_the_dataloader_moves_any_batch_without_waiting_for_the_stream(pin_memory):
    data = [{"x": torch.full((1024,), float(n)), "name": str(n)} for n in range(12)]
    loader = dali.DataLoader(data, 2, num_workers=2, pin_memory=pin_memory, device="cuda")
    _held = list(loader)  # Allocating may wait for the card, so PyTorch's caches are filled first.
    del _held
    torch.cuda.synchronize()
    steps = iter(loader)
    batches = [next(steps)]
    stall()
    batches.append(next(steps))
    assert not torch.cuda.current_stream().query()
    batches += steps
    assert torch.cat([batch["x"][:, 0] for batch in batches]).tolist() == list(range(12))
    assert all(batch["x"].is_cuda for batch in batches)


@pytest.mark.parametrize("collate", [None, lambda rows: torch.utils.data.default_collate(rows)])
def test_the_dataloader_gives_the_cpus_values(tmp_path, collate):
    steps = [T.RandomResizedCrop(32), T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize(0.5, 0.2)]
    data = ImageFolder(image_folder(tmp_path, 22), T.Compose(steps))

    def epoch(device):
        torch.manual_seed(0)
        return list(dali.DataLoader(data, 4, num_workers=2, collate_fn=collate, device=device))

    for on_gpu, on_cpu in zip(epoch("cuda"), epoch(None), strict=True):
        assert all(each.is_cuda for each in on_gpu)
        assert all(a.cpu().equal(b) for a, b in zip(on_gpu, on_cpu, strict=True))


def test_the_mask_is_on_the_host_and_a_batch_may_be_empty():
    def shards():
        readers = [
            fn.readers.file(files=[__file__] * 5, shard_id=shard, num_shards=2, name="Reader")
            for shard in range(2)
        ]
        return DALIGenericIterator(
            [pipeline(labels.gpu()) for _, labels in readers],
            ["id"],
            reader_name="Reader",
            last_batch_policy=LastBatchPolicy.MASK,
        )

    assert not next(shards())[0]["valid"].is_cuda
    parts = [part["id"] for step in RemovePaddingIterator(shards()) for part in step]
    assert all(part.is_cuda for part in parts)
    assert sorted(map(len, parts)) == [0, 1, 2, 2]
    assert sorted(torch.cat(parts).flatten().tolist()) == list(range(5))


@pytest.mark.parametrize("source", ["cpu", "gpu"])
@pytest.mark.parametrize("given", ["none", "stream", "integer", "default"])
def test_feed_ndarray_copies_after_the_streams_work(source, given):
    stream = torch.cuda.default_stream() if given in ("none", "default") else torch.cuda.Stream()
    named = {"none": None, "stream": stream}.get(given, stream.cuda_stream)
    pipe = numbered()
    (batch,) = pipe.run()
    with torch.cuda.stream(stream):
        target = torch.empty(1024, 2, device="cuda").T
        stall()
        target.fill_(-1)
    feed_ndarray(batch if source == "gpu" else batch.as_cpu(), target, named)
    del batch
    _held = [pipe.run() for _ in range(10)]  # So that every free block is taken.
    stream.synchronize()
    assert target.unique().tolist() == [0]


@pytest.mark.parametrize("non_blocking", [False, True])
def test_copy_to_external_follows_the_stream(non_blocking):
    pipe, stream = numbered(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        target = torch.empty(2, 1024, device="cuda")
        stall()
        target.fill_(-1)
    pipe.run()[0].copy_to_external(target.data_ptr(), stream, non_blocking)
    _held = [pipe.run() for _ in range(10)]  # So that every free block is taken.
    if non_blocking:
        stream.synchronize()
    assert target.unique().tolist() == [0]


class OnlyDlpack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize("wrap", [torch.Tensor.requires_grad_, list, OnlyDlpack])
def test_a_source_may_give_cuda_tensors_that_are_still_being_written(wrap):
    expected = torch.arange(24.0).reshape(2, 3, 4)
    values = expected.cuda()
    pipe = pipeline(fn.external_source(name="x", device="gpu"))
    pipe.build()
    with torch.cuda.stream(torch.cuda.Stream()):
        data = torch.zeros_like(values)
        stall()
        data.copy_(values)
        (batch,) = pipe.run(x=wrap(data.transpose(1, 2)))
    np.testing.assert_array_equal(batch.as_cpu().as_array(), expected.transpose(1, 2))


def test_a_process_exits_cleanly_while_it_holds_batches():
    script = (
        "import feedline as dali, torch\n"
        "pipe = dali.Pipeline(2, 2)\n"
        "pipe.set_outputs(dali.types.Constant(1).gpu())\n"
        "held = [torch.from_dlpack(pipe.run()[0].as_tensor()) for _ in range(3)]\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
