"""Makes Hypothesis's examples depend on the seed alone."""

from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers

from conformance.locations import CACHE


def make_repeatable() -> None:
    # Hypothesis mixes in the literals of whichever local modules are loaded, and has no setting against it.
    # Examples would then change with every edit, and with the order in which xdist hands out tests.
    providers._get_local_constants = lambda: providers._local_constants
    set_hypothesis_home_dir(CACHE / "hypothesis")
