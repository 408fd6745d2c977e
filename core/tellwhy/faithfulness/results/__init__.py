"""The last stage: from stored responses and labels to estimates and findings."""
