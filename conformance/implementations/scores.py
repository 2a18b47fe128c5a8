"""Holds a predictor's scores to xgboost's, and xgboost's own to the reference's."""

from typing import Any

import numpy as np

from conformance.compare import Comparison
from conformance.findings import Discrepancy
from conformance.implementations.mistakes import Scoring, likely_cause
from conformance.implementations.predictor import Predictor
from conformance.judge import REFUSAL, Judge, NotApplicable, NotChecked
from conformance.probes import predictor
from conformance.reproducer import reproducer
from conformance.results import Finding, Json, Outcome
from refimpl.arrays import Array


class Described(Discrepancy):
    """A discrepancy whose finding is already made."""

    def __init__(self, finding: Finding, outcome: Outcome = "new discrepancy") -> None:
        super().__init__(finding.rule, finding.summary, outcome=outcome)
        self._finding = finding

    def finding(self) -> Finding:
        return self._finding


def trained(judge: Judge, case: Json) -> str:
    """The saved model for `case`, from the subject or from the xgboost behind a predictor."""
    seen = judge.observe(predictor.train, case, may_refuse=True, on=getattr(judge.subject, "source", None))
    if REFUSAL in seen:
        raise NotApplicable(f"{judge.release} trains no such model: {seen[REFUSAL]}")
    return seen["model"]


def check_scores(judge: Judge, what: str, case: Json, model: str, rows: Array) -> None:
    """`what` names the model and the rows in a finding."""
    scoring = Scoring(model, rows)
    inputs = {"model": model, "rows": np.where(np.isnan(rows), np.array(None), rows).tolist()}
    if not isinstance(judge.subject, Predictor):
        judge.compare(predictor.library_predict, inputs, scoring.bound().squeeze())
        return

    def fault(summary: str, row: int = 0, **fields: Any) -> Finding:
        note = f"{judge.subject.name} {summary}. This prints xgboost's score for the model and one row."
        one_row = inputs | {"rows": inputs["rows"][row : row + 1]}
        program = reproducer(predictor.library_predict, one_row, {}, None, note)
        fields["table"] = {f"f{index}": [float(value)] for index, value in enumerate(rows[row])}
        fields["reproducer"] = program and f"{program}print(seen)\n"
        return Finding(judge.rule, summary, params=case["params"], **fields)

    right = judge.observe(predictor.library_predict, inputs, on=judge.subject.source)
    expected = right["scores"].reshape(len(rows), -1)
    try:
        observed = _table(judge.observe(predictor.predict, inputs), len(rows))
    except NotChecked as lack:
        raise Described(fault(f"refuses {what}: {lack}"), "refused") from None
    except Discrepancy as error:
        verb, reason = "refuses" if error.outcome == "refused" else "crashes on", error.summary
        reason = reason.removeprefix("valid input: ").strip().partition("\n")[0][:300]
        raise Described(fault(f"{verb} {what}: {reason}"), error.outcome) from None
    if observed is None:
        summary = f'breaks the protocol on {what}: "scores" must hold a number or a list for each row'
        raise Described(fault(summary), "crashed")
    bound = scoring.bound()
    comparison = Comparison({"scores": expected}, {"scores": observed}, bound)
    judge.note_error_share({judge.rule: comparison.error_share})
    if not comparison.differences:
        return
    if observed.shape == expected.shape:
        wrong = np.flatnonzero(~(np.abs(observed - expected) <= bound).all(axis=1))
        extent, row = f"{len(wrong)} of {len(rows)} rows differ", int(wrong[0])
    else:
        extent, row = f"a row gets {observed.shape[1]} outputs, not {expected.shape[1]}", 0
    values = {"expected": expected[row].squeeze().tolist(), "observed": observed[row].squeeze().tolist()}
    finding = fault(f"is silently wrong on {what}: {extent}", row, bound=float(bound[row].max()), **values)
    finding.cause = likely_cause(scoring, observed)
    raise Described(finding)


def _table(result: Any, rows: int) -> Array | None:
    """The scores as (rows, outputs), or None if the answer is no such thing."""
    try:
        scores = np.array(result["scores"], float)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return scores.reshape(rows, -1) if scores.size and scores.shape[:1] == (rows,) else None
