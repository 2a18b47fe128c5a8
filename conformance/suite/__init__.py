"""The conformance suite: pytest tests that hold a subject to the rules. One file for each area."""

import pytest
from hypothesis import settings

rule = pytest.mark.rule  # rule("split.gain", ...): a finding names the first, unless it knows better
not_quick = pytest.mark.not_quick  # too slow for the quick profile


def effort(share):
    """Put above `@given`: the property gets this share of the profile's examples."""
    return settings(max_examples=max(2, round(settings().max_examples * share)))
