"""Planted faults, which measure what the suite would catch. docs/faults.md has the figures."""
