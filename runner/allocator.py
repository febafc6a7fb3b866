"""Stops glibc from handing freed memory back, only to fault it in again on the next pass."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
POOLED_BYTES = 32 * 1024**2  # larger blocks still go back, which bounds fragmentation


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, POOLED_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
