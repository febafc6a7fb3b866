"""Runs a model server on a free loopback port, for a benchmark or a test."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import httpx2

HOST = "127.0.0.1"
STARTUP_TIMEOUT_SECONDS = 300


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def run_server_process(
    command: Sequence[object], port: int, environment: Mapping[str, str] | None = None
) -> Iterator[str]:
    """Start `command`, wait until it serves on `port`, and yield its API's URL."""
    url = f"http://{HOST}:{port}/v1"
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=log,
            env={**os.environ, **(environment or {})},
        ) as process,
    ):
        try:
            deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
            while not _is_serving(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read()[-2000:]}")
                time.sleep(0.1)
            yield url
        finally:
            process.terminate()


def run_llama_server(gguf_path: Path, *options: str) -> AbstractContextManager[str]:
    port = find_free_port()
    address = ["--host", HOST, "--port", port]
    return run_server_process(
        ["llama-server", "-m", gguf_path, "--offline", *address, *options], port
    )


def _is_serving(url: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/models").status_code != 503  # llama.cpp's status while it loads
    return False
