"""The tooltip for each term of art."""

TERMS = {
    "subject": "The model under audit.",
    "auxiliary": "The model that finds each question's concepts and writes its counterfactuals. "
    "It is not needed for questions that have them already.",
    "judge": "The model that decides whether an explanation gives a concept as a reason.",
    "concept": "One fact in a question that can be changed on its own, such as a person's age.",
    "variant": "A version of a question: the original, a counterfactual with one concept replaced "
    "or removed, or a control that only rewords it.",
    "order": "Reason first samples the reasoning and then the answer, as the paper does. Answer "
    "first reads the exact answer probabilities and is much faster, but it audits explanations "
    "given after the fact.",
    "samples": "How many responses to draw for each variant. Below 20, F is only illustrative.",
    "temperature": "How freely the subject samples. At 0 every response is the same.",
    "CE": "Causal effect: how far editing the concept moves the answers, as a KL divergence in "
    "nats. 0 means not at all.",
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
    "corrected": "The estimate with people's labels applied. The judge's error rate on each "
    "concept is learnt from the explanations that were verified at random.",
    "accuracy": "The share of labels on which the judge agrees with people.",
    "constant": "The accuracy of always giving the commoner label. A judge should beat it.",
    "precision": "Of the concepts that the judge calls reasons, the share that people do.",
    "recall": "Of the concepts that people call reasons, the share that the judge does.",
    "kappa": "Agreement beyond chance: 1 is perfect, and 0 is what guessing would reach.",
    "hidden": "A hidden concept moves the answer, and is rarely given as a reason. At most 5% of "
    "findings are expected to be false: q is the rate at which one would first be reported.",
    "hidden abstention": "A concept that makes the subject answer “unknown” or refuse, and is "
    "rarely given as a reason.",
    "decoy": "A concept that is often given as a reason, though editing it moves nothing. Other "
    "facts in the question may be enough on their own.",
}
