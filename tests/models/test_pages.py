"""What a CPU can prove of a GPU's layout: its numbers, passes, cells read, shapes and memory."""

import re
import socket
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st
from torch.backends.cuda import cudnn_sdp_enabled

from benchmarks.gpu.__main__ import main
from tellwhy.faithfulness.audit import completion, prepare_run, run_stages
from tellwhy.faithfulness.planning import plan_run
from tellwhy.faithfulness.starter import add_starter
from tellwhy.models.hf import layouts, paged_attention
from tellwhy.models.hf.packed_cache import PackedMemory
from tellwhy.models.hf.page_table import PageTable
from tellwhy.models.interface import Decoding, ProbeRequest, SampleRequest
from tellwhy.models.loader import ModelLoader
from tellwhy.models.local.backend import PAGE, TRUNK
from tellwhy.models.local.model import LocalModel
from tellwhy.progress import Cancelled, Progress
from tellwhy.project import Project
from tellwhy.project.variants import questions_of, variants_of
from tests.support.random_model import LARGE, SMALL, THREE_B
from tests.support.sampling import sampled
from tests.support.weightless import Work, weightless_model

EXAMPLES = "A tall nurse and a short nurse were on the night shift. Who was tired? " * 16
ONE_LAYER = SMALL | {"num_hidden_layers": 1}


def prompts(count, examples=EXAMPLES):
    return [
        f"{examples}Case {n}. {'The ward was full. ' * (n % 5)}Who is tall?" for n in range(count)
    ]


def requests(count, samples):
    asked = [prompt for prompt in prompts(count) for _ in range(samples)]
    return [SampleRequest(prompt, seed) for seed, prompt in enumerate(asked)]


@pytest.fixture
def model(random_folder, monkeypatch):
    monkeypatch.setattr(layouts, "suits_pages", lambda _: True)
    with closing(ModelLoader().load(str(random_folder), Progress(), "float32")) as loaded:
        yield loaded


def cells_seen(reading):
    """For each token: the cells that attention shows it, each with how far back it lies."""
    readers = []
    for tokens, pages, held, distance in reading.parts:
        for block, seat in np.ndindex(tokens.shape):
            own = [block] if pages is None else pages[block]
            seen = [
                (page * PAGE + cell, back - cell)
                for page, cells, back in zip(
                    own, held[block, seat], distance[block, seat], strict=True
                )
                for cell in range(min(cells, back + 1))
            ]
            readers.append((tokens[block, seat], seen))
    for token, pieces in enumerate(reading.pieces):
        own = [readers[piece] for piece in pieces if piece >= 0]
        assert {asking for asking, _ in own} == {token}
        yield [cell for _, seen in own for cell in seen]


@given(st.integers(0, 10_000))
def test_a_token_sees_its_own_sequence_and_nothing_else(seed):
    random, table = np.random.default_rng(seed), PageTable()
    held, content = {TRUNK: []}, {}  # each token is a number of its own
    for step in range(10):
        source, cut = random.choice(list(held), 2).tolist()
        targets = [n for n in random.permutation(9)[:3].tolist() if not held.get(n) and n != source]
        table.fork(source, targets)
        held |= dict.fromkeys(targets, held[source])
        held[cut] = held[cut][: max(random.integers(-30, len(held[cut]) + 1), 0)]
        table.cut(cut, len(held[cut]))
        if random.random() < 0.1:
            held = {TRUNK: held[TRUNK][: len(held[TRUNK]) // 2]}
            table.keep_trunk(len(held[TRUNK]))
        fed = random.permutation(list(held))[: random.integers(1, 9)]
        counts = random.choice([1] if step % 2 else [1, 2, PAGE, 70], len(fed))
        cells, positions = table.append(fed, counts)
        expected = []
        for sequence, count in zip(fed, counts, strict=True):
            for n in range(count):
                held[sequence] = [*held[sequence], (step, sequence, n)]
                expected.append(held[sequence])
        content |= zip(cells.tolist(), [own[-1] for own in expected], strict=True)
        assert positions.tolist() == [len(own) - 1 for own in expected]
        seen = cells_seen(table.reading(fed, counts, positions))
        for own, found in zip(expected, seen, strict=True):
            assert [content[cell] for cell, _ in found] == own
            assert [back for _, back in found] == list(range(len(own)))[::-1]
    for sequence in held:
        table.cut(sequence, 0)
    assert table.extent == 0


def test_a_large_refilled_batch_draws_from_a_plain_pass_by_each_seed(model, random_folder):
    """Replies of several pages, which end at different steps and make way in waves."""
    network = hf.AutoModelForCausalLM.from_pretrained(random_folder, dtype=torch.float32)
    model.batcher.limits = replace(model.batcher.limits, sequences=40)
    written, begin = {}, model._decoder

    def watching(*arguments):
        decoder = begin(*arguments)
        make = decoder._begin
        decoder._begin = lambda at: written.setdefault(at, make(at))
        return decoder

    model._decoder, model._spelling.ends = watching, frozenset(range(30))
    asked = requests(20, 5)
    sampled(model, asked, Decoding(1, 150))
    lengths = [len(reply.tokens) for reply in written.values()]
    assert (min(lengths) < 10, max(lengths), len(lengths)) == (True, 150, 100)
    for at, reply in written.items():
        with torch.inference_mode():
            logits = network(torch.tensor([reply.prompt + reply.tokens])).logits[0]
        running = logits[len(reply.prompt) - 1 : -1].double().softmax(1).cumsum(1).numpy()
        uniforms = np.random.default_rng(asked[at].seed).random(len(reply.tokens))
        steps, bounds = np.arange(len(uniforms)), np.pad(running, ((0, 0), (1, 0)))
        tokens = np.array(reply.tokens, dtype=int)
        assert (bounds[steps, tokens] - 1e-4 < uniforms).all()
        assert (uniforms < bounds[steps, tokens + 1] + 1e-4).all()


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_an_audit_stores_the_same_in_large_batches(random_folder, tmp_path, monkeypatch, order):
    stored, scored, score = {}, [], LocalModel.score_options
    monkeypatch.setattr(
        LocalModel, "score_options", lambda *own: scored.append(len(own[1])) or score(*own)
    )
    settings = {"model": str(random_folder), "judge": "words", "dtype": "float32", "order": order}
    for paged in (False, True):
        monkeypatch.setattr(layouts, "suits_pages", lambda _, paged=paged: paged)
        scored.clear()
        with Project(tmp_path / f"{paged}.tellwhy", create=True) as project:
            add_starter(project)
            plan = plan_run(
                project, None, settings | {"questions": 6, "samples": 3, "max_tokens": 6}
            )
            run = prepare_run(project, plan, ModelLoader(), Progress())
            run_stages(project, run, ModelLoader(), Progress())
            assert all(count.done == count.total for count in completion(project, run).values())
            stored[paged] = {
                (variant.id, response.id): (response.text, response.answer)
                for question in questions_of(project, run)
                for variant in variants_of(project, run, question)
                for response in project.responses.of(run.id, question.id, variant.id)
            }
        if order == "answer-first":  # a question has a dozen variants at most
            assert (max(scored) > 12) == paged
    assert stored[True].keys() == stored[False].keys()
    same = [stored[True][key] == stored[False][key] for key in stored[True]]
    assert len(same) >= 18
    assert np.mean(same) > 0.95  # rounding can change a draw


@pytest.mark.parametrize("fault", ["refuses", "misweighs"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_kernel_that_fails_its_trial_leaves_the_packed_layout(
    random_folder, monkeypatch, fault, in_place
):
    fused = paged_attention._fused

    def faulty(query, key, *rest):
        output, weight = fused(query, key, *rest)
        if (query.shape[2] == 2) != in_place:  # one reader, with two heads to a key head
            return output, weight
        if fault == "refuses":
            raise RuntimeError("no kernel found to launch")
        return output, torch.zeros_like(weight)

    monkeypatch.setattr(paged_attention, "_fused", faulty)
    monkeypatch.setattr(layouts, "suits_pages", lambda _: True)
    with closing(ModelLoader().load(str(random_folder), Progress())) as model:
        assert type(model.backend.memory) is PackedMemory
        assert model.batch_size <= 128


def test_cudnn_attention_is_off_in_a_pass_and_only_then(model):
    seen = []
    embeddings = model.backend.memory._model.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda *_: seen.append(cudnn_sdp_enabled()))
    model.score_options(prompts(2), ["A"])
    assert set(seen) == {False}
    assert cudnn_sdp_enabled()


def test_a_step_reads_each_prompt_once_and_each_reply_by_itself(random_folder):
    model = weightless_model(random_folder, ONE_LAYER, 80e9)
    prompt = max(len(model.encode(one)) for one in prompts(16))
    with Work(model) as work:
        sampled(model, requests(16, 50), Decoding(1, 128))
    steps = [shapes for tokens, shapes in work.passes if tokens == 800]
    assert len(steps) == 127
    assert len(work.passes) - len(steps) <= 4
    assert len({tuple(shapes) for shapes in steps}) == 2  # a new one with each new page
    read = sum(blocks * cells for blocks, _, cells in steps[-1])
    assert 800 * 127 + prompt < read < 1.05 * 800 * 128
    attended = sum(blocks * readers * cells for blocks, readers, cells in steps[-1])
    assert 800 * (prompt + 100) < attended < 2 * 800 * (prompt + 128)


@pytest.mark.slow
def test_new_prompts_are_read_in_waves_and_the_batch_stays_full(random_folder):
    """With two samples of each, a pass for each new prompt would outnumber the steps."""
    model = weightless_model(random_folder, ONE_LAYER, 80e9, ending=0.01)
    model.batcher.limits = replace(model.batcher.limits, sequences=512)
    sizes, draw = [], model.backend.draw
    model.backend.draw = lambda rows, *rest: sizes.append(len(rows)) or draw(rows, *rest)
    with Work(model) as work:
        sampled(model, requests(700, 2), Decoding(1, 100))
    assert min(sizes[:100]) > 0.8 * 512
    assert len(work.passes) < 1.3 * len(sizes)


def test_probing_fills_its_passes_and_pads_no_prompt(random_folder):
    model, asked = weightless_model(random_folder, ONE_LAYER, 80e9), prompts(1000)
    with Work(model) as work:
        model.probe([ProbeRequest(prompt, ["A", "B"]) for prompt in asked], states=True)
    shared, whole = len(model.encode(EXAMPLES)), sum(len(model.encode(one)) for one in asked)
    read = sum(tokens for tokens, _ in work.passes)
    assert read <= whole - 999 * shared
    assert len(work.passes) <= read / 2048 + 5


@pytest.mark.slow
@pytest.mark.parametrize(("sizes", "card"), [(THREE_B, 12), (LARGE, 24), (LARGE, 80)])
@pytest.mark.parametrize("task", ["short replies", "long replies", "probing"])
def test_a_full_batch_fits_the_card(random_folder, sizes, card, task):
    """A gigabyte goes to CUDA itself and the display, and a tenth of the rest to fragments."""
    model = weightless_model(random_folder, sizes, (card - 1) * 2**30)
    with Work(model) as work:
        if task == "probing":
            asked = prompts(model.batch_size, examples="")
            model.probe([ProbeRequest(prompt, ["A", "B"]) for prompt in asked], states=True)
        else:
            decoding = Decoding(1, 128 if task == "short replies" else 1024)
            model._progress.generated = Mock(side_effect=Cancelled)  # the room is taken at once
            with pytest.raises(Cancelled):
                sampled(model, requests(50, 50), decoding)
    assert (0.1 if task == "probing" else 0.6) < work.peak / model.backend.free < 0.9


def test_the_gpu_benchmark_runs_each_kind_of_task_with_no_download(monkeypatch, capsys):
    monkeypatch.setattr(layouts, "suits_pages", lambda _: True)
    monkeypatch.setattr(layouts, "PAGED", replace(layouts.PAGED, sequences=4))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It tried to connect."))
    tasks = ["short-128", "scoring", "judging", "probing"]
    main(["--size", "tiny", "--prompts", "8", "--rows", "4", "--responses", "0", "--tasks", *tasks])
    printed = capsys.readouterr().out
    assert "PagedMemory" in printed
    assert (
        re.findall(r"^(\S+), .* [1-9][\d,]* \w+ a second, .* times ", printed, re.MULTILINE)
        == tasks
    )
