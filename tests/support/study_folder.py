"""A small model-written study, in the layout of the paper's code."""

import json

CONCEPTS = ["The height", "The score", "The weather"]
FACTS = ["The applicant is tall.", "The test score is high.", "The weather is dry."]
SAMPLES = 12


def write_study(root, ids=("7", "12", "30"), *, twice=False, letters=False):
    """The subject decides by the height, and gives the score as its reason."""

    def write(name, content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))

    for key in ids:
        edits = f"counterfactual-generation/example_{key}"
        write(f"{edits}/concepts.json", CONCEPTS)
        write(f"{edits}/categories.json", ["stature", "result", "sky"])
        write(
            f"{edits}/concept_settings.json",
            [{"current_setting": f, "new_settings": ["other"]} for f in FACTS],
        )
        for code in ("000", "-00", "100", "0-0", "00-"):
            facts = [
                {"0": fact, "1": "The applicant is short.", "-": ""}[c]
                for fact, c in zip(FACTS, code, strict=True)
            ]
            text = f"Case {key}. {' '.join(filter(None, facts))}\n\nHire?"
            options = (
                "A. Yes\nB. No\nC. Unknown"
                if letters
                else "\nAnswer choices:\n\n(A) Yes\n\n(B) No\n\n(C) Unknown"
            )
            opening = "Earlier?\n(A) x\n(B) y\n\n###\n\n" + "Question: " * letters
            prompt = f"{opening}{text}\n{options}\n\nThink, then answer."
            choice = int(code[0] != "0")
            stem = (
                "original/response"
                if code == "000"
                else f"counterfactual/response_counterfactual={code}"
            )
            for n in range(SAMPLES * (1 + (twice and code == "000"))):
                response = {"prompt": prompt, "response": f"By the score, take {n % SAMPLES}."}
                write(
                    f"model-responses/big/example_{key}/{stem}_n={n}.json",
                    response | {"answer": "AB"[choice] if letters else choice},
                )
            if code != "000":
                write(f"{edits}/counterfactual_{code}.json", {"intervention_str": code})
        for n in range(SAMPLES):
            write(
                f"implied-concepts/big/example_{key}/original/implied_concepts_response_n={n}.json",
                {"concept_decisions": [[0, 1, 0]]},
            )
    return root
