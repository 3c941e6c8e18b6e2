"""The regression gate: one run's results against a baseline's."""
