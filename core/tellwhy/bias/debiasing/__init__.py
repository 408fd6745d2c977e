"""Testing patterns as prompts, against baselines and a placebo."""
