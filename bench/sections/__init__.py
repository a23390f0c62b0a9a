"""The sections of the benchmark; see bench/__main__.py."""
