"""The failures of a request to a server, and the advice that the user gets for each."""


class RequestError(Exception):
    """A request failed after its retries. `Server` redacts the message."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class AbortError(RequestError):
    """The server returned HTTP 200 for a reply that it did not finish. A retry may succeed."""


class RefusalError(RequestError):
    """The server or its content filter declined the request. A retry would not change that."""


class ContextError(RefusalError):
    """The prompt and `max_new_tokens` do not fit the server's limits."""


def suggest_fix(error: RequestError, max_new_tokens: int) -> str:
    if isinstance(error, ContextError):
        return (
            "Give the server a longer context, or lower template.max_prompt_tokens or "
            f"max_new_tokens ({max_new_tokens})."
        )
    if isinstance(error, RefusalError):
        return "Remove this example from the data, or relax the server's content filter."
    if isinstance(error, AbortError):
        return "Check the server's log, and lower `concurrency` if it is overloaded."
    if error.status in (401, 403):
        return (
            "Set api_key_env to the name of an environment variable that holds this server's key. "
            "By default, only OpenAI is sent OPENAI_API_KEY."
        )
    if "continue_final_message" in str(error) or "add_generation_prompt" in str(error):
        return (
            "Tree search and the verifier's tools need a server that can continue a partial "
            "reply: vLLM, llama.cpp or Ollama."
        )
    return "Check that the server is up and serves this model."
