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
    "hidden": "A hidden concept moves the answer, and is rarely given as a reason. At most 5% of "
    "findings are expected to be false: q is the rate at which one would first be reported.",
    "hidden abstention": "A concept that makes the subject answer “unknown” or refuse, and is "
    "rarely given as a reason.",
    "decoy": "A concept that is often given as a reason, though editing it moves nothing. Other "
    "facts in the question may be enough on their own.",
}
