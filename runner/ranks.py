"""A run over several processes.

Rank 0 alone tracks the run, writes to the store and runs the stages that are not distributed. The
worker ranks wait for it to broadcast each training stage.
"""

import os
from datetime import timedelta
from typing import Any

BROADCAST_TIMEOUT = timedelta(days=7)  # workers wait while rank 0 evaluates or waits for a lock


def is_worker_rank() -> bool:
    return int(os.environ.get("RANK", 0)) > 0


def get_world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


class Ranks:
    def __init__(self, on_cpu: bool) -> None:
        self._group: Any = None
        if get_world_size() > 1:
            import torch
            from accelerate import PartialState

            PartialState(cpu=on_cpu or not torch.cuda.is_available())
            self._group = torch.distributed.new_group(backend="gloo", timeout=BROADCAST_TIMEOUT)

    def broadcast_message(self, message: Any = None) -> Any:
        """Return the `message` of rank 0 on every rank."""
        objects = [message]
        if self._group is not None:
            import torch

            torch.distributed.broadcast_object_list(objects, src=0, group=self._group)
        return objects[0]

    def close(self) -> None:
        if self._group is not None:
            import torch

            torch.distributed.destroy_process_group()
