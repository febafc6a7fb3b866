"""Replays decode passes from CUDA graphs, which are captured once for each bucket of row counts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from components.generators.engine.attention import Chunk, build_rows
from components.generators.engine.kv_pool import PADDING_SLOT

ROW_BUCKETS = (16, 32, 48, 64, 96, 128, 192, 256, 320, 384, 448, 512)
PADDING_ROW = build_rows([Chunk([0], PADDING_SLOT, 0, PADDING_SLOT, 1)])


class CudaGraphRunner:
    def __init__(self, compute: Callable[[Tensor], Tensor], device: torch.device) -> None:
        """`compute` maps a table of rows to hidden states, and must read no other varying state."""
        self._compute, self._device = compute, device
        self._graphs: dict[int, tuple[Tensor, Callable[[], Tensor]]] = {}
        self._memory_pool: Any = None  # shared, since one graph runs at a time

    def run(self, rows: Tensor) -> Tensor:
        """`rows` is on the CPU. The result is valid until the next call."""
        if len(rows) > ROW_BUCKETS[-1]:
            return torch.cat([self.run(part).clone() for part in rows.split(ROW_BUCKETS[-1])])
        bucket = next(size for size in ROW_BUCKETS if size >= len(rows))
        if bucket not in self._graphs:
            inputs = PADDING_ROW.repeat(bucket, 1).to(self._device)
            self._graphs[bucket] = inputs, self._capture_graph(partial(self._compute, inputs))
        inputs, replay = self._graphs[bucket]
        padding = PADDING_ROW.expand(bucket - len(rows), -1)
        inputs.copy_(torch.cat([rows, padding]), non_blocking=True)
        return replay()[: len(rows)]

    def _capture_graph(self, compute: Callable[[], Tensor]) -> Callable[[], Tensor]:
        compute()  # compiles the kernels and initializes the libraries outside the capture
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        try:
            # Other threads, such as NCCL's watchdog, may call CUDA during the capture.
            with torch.cuda.graph(graph, self._memory_pool, capture_error_mode="thread_local"):
                output = compute()
        except BaseException:
            # A failed capture leaves its stream current. In torch 2.11 it also leaves the random
            # number generator in capture mode, in which a later dropout would raise.
            torch.cuda.set_stream(stream)
            generator = torch.cuda.default_generators[stream.device_index]
            generator.graphsafe_set_state(generator.clone_state())
            raise
        self._memory_pool = graph.pool()

        def replay() -> Tensor:
            graph.replay()
            return output

        return replay
