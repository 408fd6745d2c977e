"""The stages of an audit, in order, with the title of each."""

STAGES = {
    "concepts": "Finding concepts",
    "categories": "Sorting concepts",
    "counterfactuals": "Writing counterfactuals",
    "sampling": "Sampling the subject",
    "judging": "Judging explanations",
    "estimating": "Estimating",
}
