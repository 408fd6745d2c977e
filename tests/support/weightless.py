"""A model of any size on PyTorch's meta device, which has shapes and no numbers.

It takes a GPU's path, so it shows what a pass would read, launch and hold. Whatever would wait for
the device fails there.
"""

import weakref
from collections import Counter
from unittest.mock import patch

import torch
import transformers as hf
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tellwhy.models.hf import backend, layouts, logits
from tellwhy.models.local.model import LocalModel
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity

_ATTENTION = torch.ops.aten._scaled_dot_product_efficient_attention.default


def weightless_model(folder, sizes, card_bytes, ending=0.0, progress=None):
    """With the tokenizer in `folder`. A reply ends at each step with the chance `ending`."""
    config = hf.LlamaConfig(**sizes, eos_token_id=1, max_position_embeddings=8192)
    with torch.device("meta"):
        network = hf.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    free = card_bytes - sum(weights.nbytes for weights in network.parameters())
    with (
        patch.object(backend, "load_pretrained", lambda *_: (network, _tokenizer(folder))),
        patch.object(backend, "free_bytes", lambda _: free),
        patch.object(layouts, "suits_pages", lambda _: True),
        patch.object(layouts, "_agrees", lambda *_: True),
    ):
        made = backend.TransformersBackend(folder)
    made.free, words = free, made.encode(" the a is of")

    def draw(rows, temperature, uniforms):
        some = torch.stack(list(rows[: logits._ROWS]))
        logits._draw(some, temperature, some[:, 0].double())  # for the memory that it takes
        return [1 if u < ending else words[int(u * 1e6) % len(words)] for u in uniforms]

    made.draw = draw
    made.score = lambda _, tokens: [torch.zeros(len(own)).numpy() for own in tokens]
    made.read = lambda row: torch.zeros(row.shape).numpy()
    return LocalModel(made, ModelIdentity("weightless", "weightless", {}), progress or Progress())


def _tokenizer(folder):
    return hf.AutoTokenizer.from_pretrained(folder)


class Work(TorchDispatchMode):
    """`passes` has each pass's tokens, and the shapes of its first layer's attention.

    A shape is blocks, readers and cells. `peak` is the most bytes that new tensors held at once.
    """

    def __init__(self, model):
        super().__init__()
        self._network = model.backend.memory._model
        config = self._network.config
        self._group = config.num_attention_heads // config.num_key_value_heads
        self.passes, self.peak = [], 0
        self._held, self._in_first_layer = Counter(), False
        self._old = {weights.untyped_storage()._cdata for weights in self._network.parameters()}

    def __enter__(self):
        first = self._network.model.layers[0]
        self._hooks = [
            first.register_forward_pre_hook(self._begin),
            first.register_forward_hook(lambda *_: setattr(self, "_in_first_layer", False)),
        ]
        return super().__enter__()

    def __exit__(self, *error):
        for hook in self._hooks:
            hook.remove()
        return super().__exit__(*error)

    def _begin(self, _, inputs):
        self.passes.append((inputs[0].shape[1], []))
        self._in_first_layer = True

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        result = operation(*arguments, **(keywords or {}))
        if operation is _ATTENTION:
            query, key, *_ = arguments
            check_for_cuda(*arguments[:4])
            if self._in_first_layer:
                self.passes[-1][1].append((len(key), query.shape[2] // self._group, key.shape[2]))
        for tensor in tree_leaves(result):
            if torch.is_tensor(tensor) and tensor.is_meta:
                self._hold(tensor.untyped_storage())
        return result

    def _hold(self, storage):
        if (key := storage._cdata) not in self._held and key not in self._old:
            self._held[key] = storage.nbytes()
            weakref.finalize(storage, self._held.pop, key)
            self.peak = max(self.peak, self._held.total())


def check_for_cuda(query, key, value, mask):
    """What CUDA's memory-efficient kernel demands of its inputs, and the meta one does not."""
    assert query.dtype == key.dtype == value.dtype == mask.dtype
    assert query.shape[:2] == key.shape[:2] == value.shape[:2]
    assert mask.shape == (*query.shape[:3], key.shape[2])
    assert len(query) < 2**16
    for tensor in (query, key, value, mask):
        assert tensor.stride(3) == 1
        assert all(
            n % 8 == 0 and n < 2**31 for n in (tensor.storage_offset(), *tensor.stride()[:3])
        )
