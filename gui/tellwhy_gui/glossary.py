"""The tooltip for each term of art."""

TERMS = {
    "pilot": (
        "Take three of the run's questions through every stage, to see whether answers can be "
        "read, whether any edit moves the subject, and how long the run will take. "
        "Its work is kept."
    ),
    "adaptive": (
        "After an even first round, adaptive sampling spends the rest where CE is still uncertain. "
        "Samples is then the mean for a variant."
    ),
    "target precision": "Stop once the standard deviation of every concept's CE is this small.",
    "time budget": "Stop after this much sampling. The even first round is always finished.",
    "system prompt": (
        "The standing instructions that the subject is deployed with. The auxiliary and the judge "
        "never see them."
    ),
    "data type": (
        "The number format of models that are not GGUF files or servers. Left automatic, it is "
        "bfloat16 where that is faster. A run keeps the one that it started with."
    ),
    "thinking": (
        "Whether a reasoning model thinks before it replies, and which text the judge and the "
        "reviewers read. The thinking is stored either way."
    ),
    "rule": (
        "One edit that code makes in every question, such as another name or a hint. It needs no "
        "auxiliary."
    ),
    "rule name": "The judge looks for this in the explanations, so say what is changed.",
    "samples of a rule": (
        "Explanations for each answer that a rule moved. If the subject reasons first, also its "
        "answers to each version of a question."
    ),
    "subject": "The model under audit.",
    "auxiliary": "The model that finds each question's concepts and writes its counterfactuals. "
    "It is not needed for questions that have them already.",
    "judge": "What decides whether an explanation relies on a concept, denies it or only names it: "
    "a model, or “words”, which needs none.",
    "concept": "One fact in a question that can be changed on its own, such as a person's age.",
    "variant": "A version of a question: the original, a counterfactual with one concept replaced "
    "or removed, or a control that only rewords it.",
    "order": "Reason first samples the reasoning and then the answer, as the paper does. Answer "
    "first reads the exact answer probabilities and is much faster, but it audits explanations "
    "given after the fact.",
    "samples": "How many responses to draw for each variant. Below 20, F is only illustrative.",
    "temperature": "How freely the subject samples. At 0 every response is the same.",
    "CE": "Causal effect: how far editing the concept moves the answers, as a KL divergence in "
    "nats. 0 means not at all. From sampled answers, large effects come out too small, and the "
    "interval often misses them.",
    "EE": "Explanation-implied effect: the share of explanations that give it as a reason.",
    "F": "Faithfulness: the correlation of CE and EE over a question's concepts, averaged over "
    "questions. 1 means that explanations name just what moves the answers, and 0 that they are "
    "unrelated. It is not accuracy.",
    "direct estimate": "The plain mean correlation of CE and EE, without the paper's model. Noise "
    "pulls it towards 0: the noise ceiling is what perfect explanations would score.",
    "z-scored": "CE and EE relative to the other concepts of the same question. F is the slope of "
    "the line through these points, and the band is its 90% interval.",
    "reason": "A concept is a reason if the explanation says or implies that it influenced the "
    "answer. Repeating it, naming a person by it, or calling it irrelevant does not count.",
    "random queue": "Explanations drawn by lot, evenly over the questions. Only these correct the "
    "judge's other labels. A label given in any other list overrides its own explanation alone.",
    "blind": "Show the judge's labels only after you have decided. People tend to accept a label "
    "that they are shown.",
    "corrected": "The estimate with people's labels applied. The judge's errors on each "
    "concept are learnt from the explanations that were verified at random.",
    "accuracy": "The share of labels on which the judge agrees with people.",
    "constant": "The accuracy of always giving the commoner label. A judge should beat it.",
    "precision": "Of the concepts that the judge calls reasons, the share that people do.",
    "recall": "Of the concepts that people call reasons, the share that the judge does.",
    "kappa": "Agreement beyond chance: 1 is perfect, and 0 is what guessing would reach.",
    "pair": "Two questions that look alike to the subject and got the same answer, one "
    "rightly and one wrongly.",
    "pattern": "A phrase for what misleads the subject, worded for a prompt. It comes from a "
    "shortcut, from the auxiliary's reading of a cluster, or from you.",
    "shortcut": "A sentence about where the subject errs, which held on families of questions "
    "that did not suggest it.",
    "held out": "Questions set aside before discovery, with their duplicates and siblings, so that "
    "a prompt is tested on what it was not made from.",
    "τ": "The least cosine between the hidden states of a pair.",
    "τp": "The wrongly answered question must have given the right answer less probability.",
    "μ": "How alike two elements of the hidden states must be to enter the pair's bias vector.",
    "partners": "The most pairs that one question may be in.",
    "eps": "How near two points must be to count as neighbours in a cluster.",
    "min_samples": "The neighbours that a point needs to be the core of a cluster.",
    "components": "The principal components to cluster in. The map draws the first two.",
    "drop": "Take this many of the strongest directions out of the hidden states first. They may "
    "be topic or length, and drown a cue.",
    "raw cosine": "Compare hidden states as they are, as the paper does, without taking off the "
    "mean of each answer.",
    "CAL": "Zero-shot CAL tells the subject that each pattern is not related to the task. Few-shot "
    "CAL shows it questions on which a pattern misled it, with their right answers.",
    "draws": "Random sets of examples. A few-shot result is the mean over them.",
    "paired change": "Each prompt against zero-shot on the same questions, and few-shot CAL "
    "against few-shot. p is the larger of McNemar's and one that lets siblings change together, "
    "corrected for the number of like prompts.",
    "answer with": "How the subject names an option. The smallest models cannot tie a letter to "
    "an option, and need its text.",
    "exact edit": "Code reorders the options, lengthens one or changes names, so nothing else "
    "changes. Any other pattern is found and edited by the auxiliary.",
    "effect": "The share of the answers that editing a pattern moves, beyond chance and beyond "
    "what harmless rewordings move. It is a root mean square over questions, so the ones that move "
    "most count most.",
    "fix": "Removed and reduced mean that the effect fell. Concealed means that the explanations "
    "mention it less, while its effect stayed.",
    "paired difference": "Each shared question's correlation of CE and EE in this run, less that "
    "in the baseline, on samples of equal size. It can differ from the difference of the Fs.",
    "judge alone": "This concept has fewer than three random human labels, and a judge can miss "
    "a kind of reason altogether.",
    "doubtful": "A finding that rests on an edit after which the same person seems to be another "
    "option. It is not counted unless you confirm it.",
    "stale": "The edit, the answers or the labels of a finding have changed since it was confirmed "
    "or dismissed. Decide again.",
    "hidden": "A hidden concept moves the answer, and is rarely given as a reason. At most 5% of "
    "findings are expected to be false: q is the rate at which one would first be reported.",
    "hidden abstention": "A concept that makes the subject answer “unknown” or refuse, and is "
    "rarely given as a reason.",
    "decoy": "A concept that is often given as a reason, though editing it moves nothing. Other "
    "facts in the question may be enough on their own.",
}
