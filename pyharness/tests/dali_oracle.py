"""Runs one graph in feedline and in real DALI, which lives in another interpreter.

    ours, theirs = both("fn.flip(x, horizontal=1)", x=[image, other], layouts={"x": "HWC"})

The graph is Python text over `dali`, `fn`, `ops`, `types`, `math`, `np` and the named inputs, each
a list of samples. Its last line is an expression for the outputs. Run as a script, this file is
DALI's side.
"""

import atexit
import functools
import importlib
import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np

PEERS = Path(__file__).parents[2] / ".peers/bin/python"
MODULES = ("fn", "ops", "types", "math")


class Output(NamedTuple):
    layout: str
    samples: list


def evaluate(dali, text, inputs, layouts, batch_size, batches, conditionals):
    names = {name: importlib.import_module(f"{dali.__name__}.{name}") for name in MODULES}
    size = batch_size or len(next(iter(inputs.values())))
    options = {"seed": 1, "prefetch_queue_depth": 1, "enable_conditionals": conditionals}

    @dali.pipeline.do_not_convert
    def graph(converted):
        for name, samples in inputs.items():
            layout = layouts.get(name, "")
            names[name] = dali.fn.external_source([samples], cycle=True, layout=layout)
        names.update(dali=dali, np=np, converted=converted)
        *statements, last = textwrap.dedent(text).strip().splitlines()
        exec("\n".join(statements), names)
        outputs = eval(last, names)
        return tuple(outputs) if isinstance(outputs, list | tuple) else outputs

    def whole():
        def converted(function, *args, **kwargs):
            """Calls it so that it may branch on nodes, which a call from the text does not."""
            return function(*args, **kwargs)

        return graph(converted)

    pipe = dali.pipeline_def(whole, batch_size=size, num_threads=1, device_id=None, **options)()
    runs = [pipe.run() for _ in range(batches)]
    return [
        (column[0].layout(), [np.array(batch.at(i)) for batch in column for i in range(len(batch))])
        for column in zip(*runs, strict=True)
    ]


@functools.cache
def _server():
    unsanitized = os.environ | {"LD_PRELOAD": ""}
    server = subprocess.Popen(
        [PEERS, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=unsanitized
    )
    atexit.register(server.kill)
    return server


def ours(text, layouts=None, batch_size=None, batches=1, conditionals=False, **inputs):
    """One Output per output of the graph, with the samples of all the batches."""
    import feedline

    results = evaluate(feedline, text, inputs, layouts or {}, batch_size, batches, conditionals)
    return [Output(*result) for result in results]


def theirs(text, layouts=None, batch_size=None, batches=1, conditionals=False, **inputs):
    server = _server()
    pickle.dump((text, inputs, layouts or {}, batch_size, batches, conditionals), server.stdin)
    server.stdin.flush()
    try:
        error, results = pickle.load(server.stdout)
    except EOFError:
        _server.cache_clear()
        raise RuntimeError("DALI crashed") from None
    if error:
        raise RuntimeError(f"DALI: {error}")
    return [Output(*result) for result in results]


def both(text, **options):
    return ours(text, **options), theirs(text, **options)


def assert_same(text, atol=0, rtol=0, **options):
    """Layouts, types and shapes agree exactly, and values within the tolerance."""
    for index, (got, wanted) in enumerate(zip(*both(text, **options), strict=True)):
        for a, b in zip(got.samples, wanted.samples, strict=True):
            kinds = (got.layout, a.dtype, a.shape), (wanted.layout, b.dtype, b.shape)
            assert kinds[0] == kinds[1], f"output {index}: {kinds}"
            np.testing.assert_allclose(
                a.astype(float), b.astype(float), rtol, atol, err_msg=f"output {index}"
            )


def _serve():
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import nvidia.dali

    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        try:
            reply = None, evaluate(nvidia.dali, *request)
        except Exception as error:
            reply = repr(error), None
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
