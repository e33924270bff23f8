import subprocess
import sys

from feedline._tools.bench.memory import high_water_bytes, tree_bytes

MIB = 1 << 20

# 64 MiB inherited, 64 MiB of shared memory that all touch, and 32 MiB in each of two children.
FAMILY = """
import mmap, os, sys
transient = b"x" * (300 << 20)
del transient
inherited = b"x" * (64 << 20)
shared = mmap.mmap(-1, 64 << 20)
if os.fork() == 0 or os.fork() == 0:
    private = b"x" * (32 << 20)
for offset in range(0, len(shared), 4096):
    shared[offset] = 1
os.write(1, b".")
sys.stdin.read()
"""


def test_a_tree_counts_each_page_once_and_remembers_a_past_peak():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", FAMILY], stdin=pipe, stdout=pipe) as family:
        assert family.stdout.read(3) == b"..."
        assert 192 * MIB < tree_bytes(family.pid) < 224 * MIB
        assert high_water_bytes(family.pid) > 300 * MIB
