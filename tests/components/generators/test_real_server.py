"""`Server` against real servers on loopback: llama.cpp, Ollama and `transformers serve`."""

import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import regex
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.gguf_export import export_gguf
from benchmarks.server_process import HOST, find_free_port, run_llama_server, run_server_process
from components.contract import UserError
from components.generators.generator import Request, SamplingParams, Tool
from components.generators.local import LocalModel
from components.generators.server import Server
from components.judges.model import PREFLIGHT_INPUT, ModelJudge
from components.search.methods import Beam
from components.search.step_scorer import StepScore, StepScorer
from components.search.tree import Candidate, SearchTree
from components.teachers.teacher import ModelTeacher
from components.templates.craft import TAGS, Craft
from components.templates.rsat import Rsat
from components.templates.tattoo import Tattoo

pytestmark = pytest.mark.slow

CONTEXT_LENGTH = 1024
# Like DeepSeek-R1's and Llama 3's, this template alters an assistant message.
CHAT_TEMPLATE = (
    "<s>{% for m in messages %}<turn>{{ m.role }}\n{{ m.content.split('</think>')[-1] | trim }}"
    "<end>\n{% endfor %}{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
OLLAMA_MODELFILE = '''FROM {path}
PARAMETER num_ctx {context_length}
PARAMETER num_thread 1
PARAMETER top_k 1
PARAMETER repeat_penalty 2
TEMPLATE """{{{{ range .Messages }}}}<turn>{{{{ .Role }}}}
{{{{ .Content }}}}<end>
{{{{ end }}}}<turn>assistant
"""
'''
REQUEST = Request([{"role": "user", "content": "What is the capital of Peru?"}])
GREEDY = SamplingParams(12)


@pytest.fixture(scope="module")
def local_model(policies, tmp_path_factory):
    """A tiny random model with one EOS token, whose greedy output is ASCII."""
    directory = tmp_path_factory.mktemp("model")
    tokenizer = AutoTokenizer.from_pretrained(policies["llama"])
    tokenizer.chat_template = CHAT_TEMPLATE
    model = AutoModelForCausalLM.from_pretrained(policies["llama"])
    model.generation_config.eos_token_id = tokenizer.eos_token_id
    non_ascii_ids = [i for i in range(len(tokenizer)) if not tokenizer.decode(i).isascii()]
    with torch.no_grad():
        model.lm_head.weight[non_ascii_ids + tokenizer.all_special_ids + [1]] = 0
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return LocalModel(name=str(directory), device="cpu")


@pytest.fixture(scope="module")
def gguf_path(local_model, tmp_path_factory):
    return export_gguf(local_model.name, tmp_path_factory.mktemp("gguf") / "tiny.gguf", "gpt-2")


def require_program(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH; conda-forge has it")


@pytest.fixture(scope="module")
def llama_cpp(gguf_path):
    require_program("llama-server")
    options = f"-c {CONTEXT_LENGTH} --parallel 1 --threads 1 --top-k 1 --repeat-penalty 2"
    with run_llama_server(gguf_path, *options.split()) as url:
        yield Server(name="tiny", url=url, cache=None, concurrency=1)


@pytest.fixture(scope="module")
def ollama(gguf_path, tmp_path_factory):
    require_program("ollama")
    home, port = tmp_path_factory.mktemp("ollama"), find_free_port()
    modelfile = home / "Modelfile"
    modelfile.write_text(OLLAMA_MODELFILE.format(path=gguf_path, context_length=CONTEXT_LENGTH))
    environment = {"HOME": str(home), "OLLAMA_HOST": f"{HOST}:{port}", "OLLAMA_NO_CLOUD": "1"}
    environment["OLLAMA_MODELS"] = str(home / "models")
    with run_server_process(["ollama", "serve"], port, environment) as url:
        command = [shutil.which("ollama"), "create", "tiny", "-f", modelfile]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        yield Server(name="tiny", url=url, cache=None, concurrency=1)


@pytest.fixture(params=["llama_cpp", "ollama"])
def server(request):
    server = request.getfixturevalue(request.param)
    server.preflight()
    assert server.get_metadata()["api"] == request.param
    return server


def generate_one(generator, request=REQUEST, sampling=GREEDY):
    return generator.generate([request], sampling)[0][0]


@pytest.mark.parametrize("prefix", ["", "Hm.\n</think>\n\nOne.\n\n"])
def test_greedy_output_equals_local_output(server, local_model, prefix):
    request = replace(REQUEST, prefix=prefix, return_token_texts=True)
    served, expected = generate_one(server, request), generate_one(local_model, request)
    assert (served.text, served.finish_reason) == (expected.text, expected.finish_reason)
    assert served.logprobs == pytest.approx(expected.logprobs, abs=0.05)


def test_server_sampling_defaults_do_not_apply(server):
    """The server's top-k is 1. Some samples are invalid UTF-8, which llama.cpp fails to parse."""
    (samples,) = server.generate([replace(REQUEST, samples=6)], SamplingParams(12, 1.0))
    assert len({sample.text for sample in samples}) == 6


def test_stop_string_is_reported(server):
    text = generate_one(server, sampling=SamplingParams(100)).text
    stop = next(
        text[i : i + 6] for i in range(len(text) - 6, 0, -1) if text.index(text[i : i + 6]) == i
    )
    request = replace(REQUEST, needs_stop_suffix=True)
    reply = generate_one(server, request, SamplingParams(200, stop=[stop]))
    assert (reply.text, reply.stop_suffix) == (text.partition(stop)[0], stop)


def test_tool_result_is_inserted(server):
    text = generate_one(server).text
    trigger, results = text[8:12], iter([" 42\n"])
    reply = generate_one(
        server, replace(REQUEST, tool=Tool(trigger, lambda _: next(results, None)))
    )
    start = f"{text.partition(trigger)[0]}{trigger} 42\n"
    continuation = generate_one(server, replace(REQUEST, prefix=start)).text
    assert reply.text == start + continuation.partition(trigger)[0]


@pytest.mark.parametrize("word_count", [CONTEXT_LENGTH - 25, CONTEXT_LENGTH + 25])
def test_full_context_is_an_error(server, word_count):
    request = Request([{"role": "user", "content": "the" + " the" * word_count}])
    with pytest.raises(UserError, match="longer context"):
        generate_one(server, request, SamplingParams(100))


def test_repetition_ends_as_a_cut_reply(server):
    request = Request([{"role": "user", "content": "the" + " the" * (CONTEXT_LENGTH - 60)}])
    reply = generate_one(server, request, SamplingParams(40))
    assert (reply.finish_reason, reply.token_count) == ("length", 40)


def test_judge_reply_follows_schema(server):
    judge = ModelJudge(server, SamplingParams(400, 1.0))
    (verdicts,) = judge.decide([PREFLIGHT_INPUT])
    assert [verdicts[check].value in (0, 1) for check in "CD"] == [True, True]


def test_teacher_drops_unparsed_traces(server, example):
    dropped = Counter()
    teacher = ModelTeacher(server, Rsat(), SamplingParams(8, 0.7), seed=0)
    assert (teacher.teach([example], dropped), dropped) == ([], {"cut_off": 1})


class LengthScorer(StepScorer):
    def score_steps(self, cases):
        return [StepScore(1 / len(case.steps[-1].text)) for case in cases]


class ShortSteps(Tattoo):
    step_end = "e"  # a random model rarely writes a blank line


def test_beam_search_extends_each_step(server, example):
    template = ShortSteps()
    tree = SearchTree(server, template, SamplingParams(60, 1.0), LengthScorer(), "mean", 2, 0)
    root = Candidate(example, template.build_prompt(example, server.count_tokens))
    (result,) = Beam(2).pick(tree, [root], 2, 2)
    assert {candidate.depth for candidate in result.generated} == {1, 2, 3}
    assert all(c.text.endswith("e") for c in result.generated if not c.finish_reason)
    assert result.selected.finish_reason


@pytest.mark.parametrize("template", [Rsat(), Craft(tags=list(TAGS))])
def test_template_pattern_constrains_llama_cpp(llama_cpp, template, example):
    pattern = template.pattern(template.convert_example(example), [0, 1])
    reply = generate_one(llama_cpp, replace(REQUEST, pattern=pattern), SamplingParams(300))
    assert len(reply.text) > 50
    assert regex.fullmatch(pattern, reply.text, partial=reply.finish_reason == "length")


def test_regex_syntax_is_converted_for_llama_cpp(llama_cpp):
    pattern = r'(?i:ab)(c|[0-9]{2}|)"\\[\]^-]{1,2}\.?\n'
    request = replace(REQUEST, pattern=pattern, samples=8)
    (samples,) = llama_cpp.generate([request], SamplingParams(30, 1.0))
    assert [s.text for s in samples if not regex.fullmatch(pattern, s.text)] == []


def test_transformers_serve_output_equals_local_output():
    name, port = "HuggingFaceTB/SmolLM2-135M-Instruct", find_free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", name, f"--host={HOST}"]
    command += [f"--port={port}", "--device=cpu", "--dtype=float32"]
    requests = [REQUEST, Request([{"role": "user", "content": "Count from one to fifty."}])]
    with run_server_process(command, port) as url:
        server = Server(name=name, url=url, cache=None, concurrency=2)
        served = server.generate(requests, GREEDY)
        # This server has no constrained decoding, and the model is too small to do without.
        assert generate_one(server, replace(REQUEST, pattern="a+")).text == served[0][0].text
        with pytest.raises(UserError, match="no readable verdict"):
            ModelJudge(server, SamplingParams(8), attempts=1).preflight()
    expected = LocalModel(name=name, device="cpu").generate(requests, GREEDY)
    assert "Lima" in served[0][0].text
    assert [(c.text, c.finish_reason) for (c,) in served] == [
        (c.text, c.finish_reason) for (c,) in expected
    ]
