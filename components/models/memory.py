"""The free memory of a device, by which batches and activation checkpointing are sized."""

import psutil
import torch


def get_free_memory(device: torch.device) -> int:
    """Return the bytes that can still be allocated, counting those that PyTorch has cached."""
    if device.type in ("cpu", "mps"):  # an Apple GPU shares the host's memory
        return psutil.virtual_memory().available
    backend = torch.get_device_module(device)
    cached_bytes = backend.memory_reserved(device) - backend.memory_allocated(device)
    return backend.mem_get_info(device)[0] + cached_bytes
