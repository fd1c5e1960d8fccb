"""Run each as `python -m benchmarks.NAME`. docs/internals/benchmarks.md has the figures."""

import hotspider.storage  # noqa: F401  (it silences a warning that importing pymongo gives)
