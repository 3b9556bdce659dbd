"""The allocator setting for training on a CPU."""

import platform
import subprocess
import sys

import pytest

SCRIPT = """
import resource
from puncshell.training.allocator import retain_freed_memory

retain_freed_memory()
size = 64 << 20
b"x" * size
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
b"y" * size
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_a_freed_block_is_reused_without_page_faults():
    assert int(subprocess.check_output([sys.executable, "-c", SCRIPT])) < 16
