"""Which decoder takes an image, and how a pipeline says that it is on a slower path."""

import os
import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest
from image_files import PICTURE, saved
from pipelines import pipeline
from stand_in import STAND_IN

from feedline import fn


def corners(files, allow_nvjpeg=True):
    source = fn.external_source(lambda: [np.frombuffer(file, np.uint8) for file in files])
    images = fn.decoders.image(source, device="mixed", allow_nvjpeg=allow_nvjpeg)
    images = fn.crop(images, crop=(2, 2), crop_pos_y=0)
    return pipeline(images, on_error="skip", exec_async=False, exec_pipelined=False)


@pytest.mark.filterwarnings("ignore:skipped ")
def test_a_damaged_jpeg_never_reaches_the_devices_decoder(gpu):
    whole = saved(PICTURE, "JPEG")
    before = gpu.count("decoded_images")
    pipe = corners([whole, whole[:-60] + whole[-2:]])
    pipe.run()
    assert len(pipe.skipped()) == 1
    assert gpu.count("decoded_images") > before, "the device refused the batch"


def test_a_gpu_that_is_out_of_memory_skips_nothing(gpu):
    pipe = corners([saved(PICTURE, "JPEG")] * 2)
    pipe.build()
    gpu.set("capacity", 0)
    with pytest.raises(RuntimeError, match="out of memory") as raised:
        pipe.run()
    gpu.set("capacity", 2**63 - 1)
    assert "skip" not in str(raised.value)
    pipe.run()
    assert not pipe.skipped()


@pytest.mark.parametrize(
    ("is_allowed", "unit", "taker", "warning"),
    [
        (False, 2, "cpu", None),
        (False, 0, "cpu", None),
        (True, 2, "nvjpeg_hardware", None),
        (True, 1, "nvjpeg_cores", "libnvcuvid"),
        (True, 0, "cpu", "nvJPEG is missing"),
    ],
)
def test_the_statistics_name_the_decoder(gpu, is_allowed, unit, taker, warning):
    gpu.set("jpeg_unit", unit)
    pipe = corners([saved(PICTURE, "JPEG"), saved(PICTURE, "PNG")], is_allowed)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        pipe.run()
    assert [warning in str(each.message) for each in warned] == ([True] if warning else [])
    expected = {"cpu": 1, "nvjpeg_hardware": 0, "nvjpeg_cores": 0}
    expected[taker] += 1
    assert pipe.stats().decoded_by == expected


def test_a_refusal_is_met_after_an_operator_on_the_callers_thread(gpu):
    whole = saved(PICTURE, "JPEG")
    gpu.set("refused_file_size", len(whole))
    files = fn.external_source(lambda: [np.frombuffer(whole, np.uint8)] * 2)
    images = fn.decoders.image(files, device="mixed", allow_nvjpeg=True)
    pipe = pipeline([images, fn.python_function(fn.decoders.image(files), function=np.copy)])
    on_gpu, on_cpu = pipe.run()
    np.testing.assert_array_equal(on_gpu.as_cpu().as_array(), on_cpu.as_array())
    assert pipe.stats().decoded_by["cpu"] == 4


def test_nvjpeg_keeps_its_share_while_the_cpu_is_awaited_before_a_python_function(gpu):
    def decoded(file, **arguments):
        source = fn.external_source(lambda: [np.frombuffer(file, np.uint8)] * 2)
        return fn.decoders.image(source, **arguments)

    slow = decoded(saved(PICTURE.resize((2000, 2000)), "PNG"))
    quick = decoded(saved(PICTURE, "JPEG"), device="mixed", allow_nvjpeg=True)
    outputs = [quick, fn.python_function(slow, function=lambda image: image[0])]
    # With prefetching, a batch may be ready before it is awaited.
    pipe = pipeline(outputs, exec_async=False, exec_pipelined=False)
    for _ in range(50):  # Time enough for the share to fall to nothing.
        pipe.run()
    before = pipe.stats().decoded_by["nvjpeg_hardware"]
    pipe.run()
    assert pipe.stats().decoded_by["nvjpeg_hardware"] == before + 2


def test_an_interrupt_before_the_refused_images_are_decoded_loses_nothing(gpu):
    whole = np.frombuffer(saved(PICTURE.resize((2000, 2000)), "JPEG"), np.uint8)
    gpu.set("refused_file_size", len(whole))
    files = fn.external_source(lambda: [whole] * 2)
    alarms = [0.001]

    def set_an_alarm(batch):
        """It rings while the GPU is offered the images."""
        if alarms:
            signal.setitimer(signal.ITIMER_VIRTUAL, alarms.pop())
        return batch

    images = fn.decoders.image(files, device="mixed", allow_nvjpeg=True)
    pipe = pipeline(
        [images, fn.python_function(files, function=set_an_alarm, batch_processing=True)]
    )
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            pipe.run()
    finally:
        signal.signal(signal.SIGVTALRM, before)
    expected = pipeline(fn.decoders.image(files)).run()[0].as_array()
    np.testing.assert_array_equal(pipe.run()[0].as_cpu().as_array(), expected)


def with_driver(**variables):
    script = (
        "import feedline\n"
        "pipe = feedline.Pipeline(1, 1)\n"
        "pipe.set_outputs(feedline.types.Constant(1).gpu())\n"
        "pipe.run()\n"
    )
    variables = os.environ | {"LD_LIBRARY_PATH": str(STAND_IN.parent)} | variables
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("status", ["3", "803", "999"])
def test_a_driver_that_does_not_start_is_an_error(status):
    done = with_driver(STAND_IN_INIT_STATUS=status)
    assert done.returncode == 1
    assert f"CUDA does not start: CUDA_ERROR_STAND_IN ({status})" in done.stderr
    assert with_driver(STAND_IN_INIT_STATUS=status, FEEDLINE_DEVICE="cpu").stderr == ""


@pytest.mark.parametrize("machine", [{"STAND_IN_INIT_STATUS": "100"}, {"STAND_IN_GPUS": "1"}])
def test_no_device_or_one_that_the_tests_hide_is_a_warning(machine):
    done = with_driver(**machine)
    assert done.returncode == 0, done.stderr
    assert "this machine has no GPU" in done.stderr
