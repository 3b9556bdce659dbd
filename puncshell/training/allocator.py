"""Makes the C allocator keep freed memory, for training on a CPU.

glibc returns each large block to the kernel, so every step faults in the pages of its activations
and gradients again. Steps allocate the same sizes, so the kept memory is reused.
"""

import ctypes
import platform

_TRIM_THRESHOLD_PARAMETER, _MMAP_MAX_PARAMETER = -1, -4
"""`M_TRIM_THRESHOLD` and `M_MMAP_MAX` in glibc's malloc.h."""


def retain_freed_memory() -> None:
    """Disable trimming and per-block mappings for the rest of this process, if it uses glibc."""
    if platform.libc_ver()[0] == "glibc":
        set_parameter = ctypes.CDLL(None).mallopt
        set_parameter(_TRIM_THRESHOLD_PARAMETER, -1)
        set_parameter(_MMAP_MAX_PARAMETER, 0)
