"""Sharing an audit between processes. Given the margins, trees are independent.

Each process follows the model up to the end of its own stretch of rounds, and verifies only that stretch.
"""

import itertools
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np

from conformance.auditing.follower import Follower
from conformance.auditing.record import Audit

WORTH_SHARING = 0.5  # seconds of work left
FOLLOWING_COST = 0.25  # of a round that is only followed, as a share of one that is verified


def follow_in_parallel(
    follower: Follower, workers: int, faulty_trees: int, progress: Callable[[int, int], None]
) -> None:
    """The first round runs alone: it builds the bins, which forked processes then share without a copy."""
    total = follower.audited.num_rounds

    def done() -> None:
        progress(follower.own.num_rounds, total)

    started = time.perf_counter()
    follower.follow(range(min(1, total)), range(total), faulty_trees, done)
    slow = (time.perf_counter() - started) * total > WORTH_SHARING
    workers = (
        min(workers, total - 1) if slow and follower.own.linear is None and sys.platform == "linux" else 1
    )
    if workers < 2 or follower.audit.findings:
        follower.follow(range(1, total), range(total), faulty_trees, done)
        return
    # Later stretches are shorter, since their processes first follow all the earlier rounds.
    shares = np.cumsum((1 - FOLLOWING_COST) ** np.arange(workers))
    borders = [1, *(1 + np.round(shares / shares[-1] * (total - 1)).astype(int)).tolist()]
    stretches = [range(start, end) for start, end in itertools.pairwise(borders)]
    context, helpers = multiprocessing.get_context("fork"), []
    try:
        for stretch in stretches[:-1]:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_verify_stretch, args=(follower, stretch, faulty_trees, sender))
            process.start()
            sender.close()
            helpers.append((process, receiver))
        follower.follow(range(1, total), stretches[-1], faulty_trees, done)
        for _, receiver in helpers:
            follower.audit.extend(receiver.recv())
    except EOFError:
        follower.audit.unchecked.append(
            "a process of the audit died, perhaps for want of memory; try one job"
        )
    finally:
        for process, _ in helpers:
            process.kill()
            process.join()


def _verify_stretch(follower: Follower, stretch: range, faulty_trees: int, results: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and ends this process
    parent = os.getppid()

    def leave_if_orphaned() -> None:
        if os.getppid() != parent:
            os._exit(1)

    follower.audit = Audit()
    follower.follow(range(1, stretch.stop), stretch, faulty_trees, leave_if_orphaned)
    results.send(follower.audit)
