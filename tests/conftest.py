"""Property tests of the tool are seeded, and keep nothing between runs."""

from hypothesis import settings

from conformance.repeatable import make_repeatable

make_repeatable()
settings.register_profile("tests", derandomize=True, database=None, deadline=None)
settings.load_profile("tests")
