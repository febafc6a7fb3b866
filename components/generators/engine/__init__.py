"""The in-process sampler. Only `options` can be imported without importing torch."""
