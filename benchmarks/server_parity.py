"""Compares a Llama-architecture model's greedy outputs in this process and on llama.cpp.

    python -m benchmarks.server_parity [--model HUB_ID_OR_DIRECTORY] [--questions 40]

`llama-server` must be on PATH. Both sides use fp32 weights and an fp32 KV cache.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.gguf_export import export_gguf
from benchmarks.server_process import run_llama_server
from components.data.synthetic.builtin import Builtin
from components.generators.generator import Request, SamplingParams
from components.generators.local import LocalModel
from components.generators.server import Server
from components.scorers.scorer import ParsedOutput
from components.templates.rsat import Rsat

SERVER_OPTIONS = ["--parallel", "1", "--ctx-size", "4096", "-ctk", "f32", "-ctv", "f32"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--pre-tokenizer", default="smollm")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--max-new-tokens", type=int, default=160)
    parser.add_argument("--threads", default="1")
    options = parser.parse_args()

    template, sampling = Rsat(), SamplingParams(options.max_new_tokens)
    local = LocalModel(name=options.model, device="cpu", dtype="float32")
    examples = Builtin(limit=options.questions).select("test")
    requests = [
        Request(template.build_messages(example, range(len(example.evidence.item_texts))))
        for example in examples
    ]
    with tempfile.TemporaryDirectory() as directory:
        path = export_gguf(options.model, Path(directory, "model.gguf"), options.pre_tokenizer)
        with run_llama_server(path, *SERVER_OPTIONS, "--threads", options.threads) as url:
            server = Server(name=options.model, url=url, cache=None, concurrency=1)
            served_replies = server.generate(requests, sampling)
    local_replies = local.generate(requests, sampling)

    same_text_count = parsed_count = same_answer_count = 0
    for example, (served,), (expected,) in zip(
        examples, served_replies, local_replies, strict=True
    ):
        outputs = [ParsedOutput.parse(template, example, c.text) for c in (served, expected)]
        same_text_count += served.text == expected.text
        if not any(output.error for output in outputs):
            parsed_count += 1
            same_answer_count += outputs[0].trace.answer == outputs[1].trace.answer
    print(f"Identical outputs: {same_text_count} of {len(examples)}")
    print(
        f"Parsed on both sides: {parsed_count}, of which {same_answer_count} have the same answer"
    )


if __name__ == "__main__":
    main()
