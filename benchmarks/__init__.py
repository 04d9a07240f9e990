"""Benchmarks. docs/reference/benchmarks.md gives their method and their current figures."""
