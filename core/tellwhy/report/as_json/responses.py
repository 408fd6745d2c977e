"""Responses as JSON. The keys are a contract: add some, but never rename or remove one."""

from typing import Any

from tellwhy.review.labelled import LabelledResponse


def response_as_json(one: LabelledResponse, prompt: str) -> dict[str, Any]:
    variant, response = one.variant, one.response
    return {
        "run": one.run.name,
        "question": variant.question.id,
        "variant": variant.id,
        "kind": variant.kind,
        "concept": variant.concept and variant.concept.name,
        "sample": response.sample_index,
        "response": response.id,
        "choice": one.choice,
        "answer": None if response.answer is None else variant.choices[response.answer],
        "answer_source": response.answer_source,
        "refused": response.refused,
        "truncated": response.truncated,
        "prompt": prompt,
        "thinking": response.thinking,
        "text": response.text,
        "explanation": response.explanation,
        "labels": [
            {
                "concept": label.concept.name,
                "implied": label.implied,
                "denied": label.said == "denied",
                "source": label.source,
            }
            for label in one.labels
        ],
    }
