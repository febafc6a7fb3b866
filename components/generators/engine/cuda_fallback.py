"""Applies `model.decode` to an optimized CUDA code path, in sampling and in training passes."""

import logging
from collections.abc import Callable

import torch

from components.contract import UserError
from components.generators.engine.options import DecodeMode

logger = logging.getLogger(__name__)


def try_cuda_path[T](
    description: str, decode: DecodeMode, device: torch.device, create_checked: Callable[[], T]
) -> T | None:
    """Return the result of `create_checked`, or None if the caller must use plain PyTorch.

    If `create_checked` raises, `decode=auto` logs the reason and `decode=cuda_graphs` re-raises it
    as a UserError.
    """
    if decode == "eager" or (decode == "auto" and device.type != "cuda"):
        return None
    try:
        return create_checked()
    except Exception as error:  # Triton, its C compiler and PyTorch each raise their own types
        reason = f"{type(error).__name__}: {str(error).strip()[:300]}"
        if decode == "cuda_graphs":
            raise UserError(
                f"decode=cuda_graphs failed its check of {description} ({reason}). "
                "Use decode=auto or decode=eager."
            ) from error
        logger.warning(
            "Using decode=eager for %s, because the CUDA path failed its check (%s)",
            description,
            reason,
        )
        return None
