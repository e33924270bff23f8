"""A job whose worker gets into trouble: `faulty_job.py START_METHOD TROUBLE ENDING`.

The worker prints its id once it is in trouble. The job ends as ENDING says after a line of input.
"""

import ctypes
import os
import signal
import sys
import threading
import time

import numpy as np

import feedline as dali

METHOD, TROUBLE, ENDING = sys.argv[1:]


def get_into_trouble():
    if TROUBLE == "deaf":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.write(1, b"%d\n" % os.getpid())
    if TROUBLE == "stopped":
        os.kill(os.getpid(), signal.SIGSTOP)
    if TROUBLE == "holding-the-gil":
        ctypes.PyDLL(None).sleep(600)
    time.sleep(600)


def source(info):
    if info.iteration > 0:
        get_into_trouble()
    return np.zeros(1)


if __name__ != "__main__" and TROUBLE == "starting":
    get_into_trouble()

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    pipe = dali.Pipeline(1, 1, None, py_start_method=METHOD)
    pipe.set_outputs(dali.fn.external_source(source, batch=False, parallel=True))
    pipe.build()
    if TROUBLE != "starting":
        pipe.run()
    if ENDING in ("ctrl-c", "kill"):
        pipe.run()
    if ENDING == "daemon-thread":
        threading.Thread(target=pipe.run, daemon=True).start()
    sys.stdin.readline()
    if ENDING == "exit":
        sys.exit(7)
    if ENDING == "exception":
        raise ValueError("the loss is NaN")
