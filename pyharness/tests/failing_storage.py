"""Storage that fails, for a child process."""

import os
import subprocess

_SOURCE = """
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read(int file, void* to, size_t count) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/lost.")) return errno = EIO, -1;
  while (strstr(path, "/hung.")) pause();
  return syscall(SYS_read, file, to, count);
}
"""


def environment(folder):
    """One in which reading a file named `lost.*` is an I/O error, and reading `hung.*` never
    ends. It builds in `folder`."""
    library = folder / "failing_storage.so"
    command = ["cc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-xc", "-", "-o", library]
    subprocess.run(command, input=_SOURCE, text=True, check=True)
    return os.environ | {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}
