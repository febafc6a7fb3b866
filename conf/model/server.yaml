# A served model: model=server model.name=NAME model.url=URL. See docs/servers.md.
_target_: components.generators.server.Server
name: ???
url: http://127.0.0.1:8000/v1
api: auto # or openai, vllm, llama_cpp, ollama
revision: null # any label; with one, the server can move without repeating stored work
api_key_env: null # the variable that holds the key; null sends OPENAI_API_KEY to OpenAI only
concurrency: 16
retries: 5
timeout: 300
cache: ${paths.cache} # null stores no replies
