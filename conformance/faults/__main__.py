"""`nox -s mutants`: both kinds of planted fault, or the one that is named."""

import argparse

from conformance.faults.parameters import hunt
from conformance.faults.skewed import faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.faults", description=__doc__)
    add = parser.add_argument
    add(
        "kind", nargs="?", choices=("parameters", "reference"), help="wrong parameters, or mutants of refimpl"
    )
    add("--parameter", nargs="+", default=[], choices=faults(), metavar="NAME", help="only these parameters")
    add("-k", default="", metavar="EXPRESSION", help="only these checks hunt for the parameters")
    add("--sample", type=int, default=300, metavar="N", help="how many mutants to draw (default: 300)")
    add("--seed", type=int, default=0, metavar="N", help="for that draw")
    add("--mutant", nargs="+", default=[], metavar="NAME", help="only these mutants, files or functions")
    add("--tests", nargs="+", default=[], metavar="PATH", help="only these tests hunt for the mutants")
    add("--seconds", type=float, default=4, help="of tests for a mutant in each stage (default: 4)")
    options = parser.parse_args()
    statuses = []
    if options.kind != "reference":
        statuses.append(hunt(options.parameter, options.k))
    if options.kind != "parameters":
        from conformance.faults.killing import kill  # needs the extra [mutants]

        statuses.append(kill(options.tests, options.mutant, options.sample, options.seed, options.seconds))
    return max(statuses)


raise SystemExit(main())
