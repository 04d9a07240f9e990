"""Benchmarks. docs/benchmarks.md gives their method and their current figures."""
