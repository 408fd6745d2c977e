"""Having a judge label explanations as an audit would, and counting the tokens that it reads."""

from collections import Counter

from tellwhy.errors import ItemError
from tellwhy.models.local.model import LocalModel
from tellwhy.progress import chunks


def labels_of(judge, explained):
    labels = []
    for batch in chunks([one.request for one in explained], judge.batch_size):
        labels += judge.label_all(batch)
    if failure := next((one for one in labels if isinstance(one, ItemError)), None):
        raise failure
    return labels


class TokenCount:
    """Those in the prompts, which a server is sent, and those that a local model evaluates.

    The second are fewer, since what prompts share is evaluated once.
    """

    def __init__(self, model):
        self._counts = Counter()
        if not isinstance(model, LocalModel):
            return

        def counting(owner, method, name, size):
            plain = getattr(owner, method)

            def counted(first, *rest, **named):
                self._counts[name] += size(first)
                return plain(first, *rest, **named)

            setattr(owner, method, counted)

        def in_prompts(requests):
            return sum(len(model.encode(one.prompt)) for one in requests)

        counting(model, "probe", "sent", in_prompts)
        counting(model, "generate_json", "sent", in_prompts)
        counting(model.backend.memory, "feed", "evaluated", lambda fed: sum(map(len, fed.values())))

    def take(self):
        said = "".join(f", {size:,} tokens {name}" for name, size in self._counts.items())
        self._counts.clear()
        return said
