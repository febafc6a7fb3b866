"""Selects the backend for a server, from what the server says of itself."""

from components.generators.backends.client import Body, JsonClient
from components.generators.backends.llama_cpp import LlamaCppBackend
from components.generators.backends.ollama import OllamaBackend
from components.generators.backends.openai_api import OpenAiBackend
from components.generators.backends.vllm import VllmBackend

BACKENDS = {b.name: b for b in (OpenAiBackend, VllmBackend, LlamaCppBackend, OllamaBackend)}
BACKENDS_BY_OWNER = {"vllm": VllmBackend, "llamacpp": LlamaCppBackend}


def create_backend(client: JsonClient, api: str, model: str, extra_body: Body) -> OpenAiBackend:
    """`api` is a key of `BACKENDS`, or "auto"."""
    if api != "auto":
        return BACKENDS[api](client, model, extra_body)
    listing = client.probe_endpoint("models").get("data")
    entries = [e for e in listing if isinstance(e, dict)] if isinstance(listing, list) else []
    # llama.cpp serves its one model under any name.
    for entry in [e for e in entries if e.get("id") == model] or entries[:1]:
        if backend_type := BACKENDS_BY_OWNER.get(entry.get("owned_by", "")):
            context_length = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
            return backend_type(client, model, extra_body, context_length)
    is_ollama = "models" in client.probe_endpoint("/api/ps")  # its list of loaded models
    return (OllamaBackend if is_ollama else OpenAiBackend)(client, model, extra_body)
