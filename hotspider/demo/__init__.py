"""A small local web of made-up sites, for the demo, the tests and the benchmarks."""
