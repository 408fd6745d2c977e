"""The benchmark of judges. Everything in it is split by question into a tuning and a test half."""
