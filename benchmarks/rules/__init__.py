"""Rules on a real subject, with model-written questions and decisions."""
