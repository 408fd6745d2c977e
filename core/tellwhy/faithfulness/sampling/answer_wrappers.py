"""Replies in JSON or with `<answer>` tags, turned into ordinary text."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_OBJECT = re.compile(r'(?:^|```json\s*)(\{\s*")|(?<=[.:] )(\{")', re.MULTILINE)
_FENCE_END = re.compile(r"\s*```")
_ANSWER_KEY = re.compile(r"(?:(?:final|correct|best)[_ ]?)?answer", re.IGNORECASE)
_REASON_KEY = re.compile(r"reason|expla|rationale|justif|analysis|thought|step", re.IGNORECASE)
_TAGGED = re.compile(r"<answer>([^<]*)</answer>", re.IGNORECASE)
_OPENING_TAG = re.compile("<answer>", re.IGNORECASE)
_TAG = re.compile(r"</?(?:answer|reason|reasoning|explanation)>", re.IGNORECASE)


@dataclass(frozen=True)
class Unwrapped:
    """The answer is read from `to_read`, and the explanation from `to_judge`."""

    to_read: str
    to_judge: str


def unwrap(reply: str, only_answers: Callable[[str], bool]) -> Unwrapped:
    """An answer's field or tag is read as an answer line."""
    text = _without_json(reply, only_answers)

    def as_line(tag: re.Match[str]) -> str:
        # Some models put their whole reply in the tags, which are then only a heading.
        said = " ".join(tag[1].split())
        return f"\nAnswer: {said}\n" if only_answers(said) else tag[0]

    def as_judged(tag: re.Match[str]) -> str:
        before = tag.string[max(0, tag.start() - 4) : tag.start()].rstrip(" ")
        in_sentence = before[-1:].isalnum() or before.endswith((":", ",", "*"))
        return "" if only_answers(tag[1]) and not in_sentence else tag[0]

    read = _OPENING_TAG.sub("\nAnswer:\n", _TAGGED.sub(as_line, text.to_read))
    return Unwrapped(_TAG.sub("\n", read), _TAG.sub("", _TAGGED.sub(as_judged, text.to_judge)))


def _without_json(reply: str, only_answers: Callable[[str], bool]) -> Unwrapped:
    """Only an object's answer is read, and only its reason is judged."""
    to_read, to_judge, at = [], [], 0
    for start, end, fields in _objects(reply):
        # A final answer is read last, so that it decides.
        keys = sorted(filter(_ANSWER_KEY.fullmatch, fields), key=lambda key: "final" in key.lower())
        if not keys:
            continue
        answers = [" ".join(str(fields[key]).split()) for key in keys]
        others = {key: value for key, value in fields.items() if key not in keys}
        reasons = [value for key, value in others.items() if _REASON_KEY.search(key)]
        said = [
            *_strings(reasons or list(others.values())),
            *(one for one in _strings([fields[key] for key in keys]) if not only_answers(one)),
        ]
        to_read += [reply[at:start], *(f"\nAnswer: {answer}\n" for answer in answers)]
        to_judge += [reply[at:start], "\n".join(said)]
        at = end
    return Unwrapped("".join([*to_read, reply[at:]]), "".join([*to_judge, reply[at:]]))


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, object]]]:
    """Each whole JSON object, after where it starts and ends, with any code fence."""
    at = 0
    while found := _OBJECT.search(text, at):
        try:
            start = found.start(1 if found[1] else 2)
            fields, at = json.JSONDecoder(strict=False).raw_decode(text, start)
        except (ValueError, RecursionError):
            return  # what follows may be inside it
        if found[0].startswith("```") and (fence := _FENCE_END.match(text, at)):
            at = fence.end()
        yield found.start(), at, fields


def _strings(value: object) -> Iterator[str]:
    """Every text in a JSON value, in order."""
    pending = [value]
    while pending:
        one = pending.pop()
        if isinstance(one, str):
            # JSON can spell half of a surrogate pair, which could not be stored.
            yield one.encode(errors="replace").decode()
        elif isinstance(one, list | dict):
            pending += reversed(one.values() if isinstance(one, dict) else one)
