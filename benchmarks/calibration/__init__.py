"""The calibration benchmark: python -m benchmarks.calibration."""
