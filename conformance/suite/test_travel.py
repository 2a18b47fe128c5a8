"""A model that is copied, saved, resumed, or read by another release."""

import json

from conformance.judge import NotApplicable
from conformance.probes import journeys, models, trees
from conformance.probes.models import unlabelled
from conformance.replay import replay
from conformance.suite import rule
from conformance.suite.model_kinds import (
    agree,
    first_that_applies,
    for_every_model,
    is_linear,
    is_random,
    is_vector,
    margin_of,
    model_of,
)
from refimpl.errors import InputError
from refimpl.model_file import encoded, model_document, read_model
from refimpl.releases import KNOWN_RELEASES, Quirk, release_of

LAYOUT_QUIRKS = {
    Quirk.SCALAR_INTERCEPT: "old-release-drops-intercept",
    Quirk.DART_IS_A_BOOSTER: "old-release-drops-dart-weights",
    Quirk.DART_WEIGHTS_OUTSIDE_MODEL: "old-release-drops-nested-dart-weights",
    Quirk.VECTOR_LEAVES_IN_BASE_WEIGHTS: None,
    Quirk.NO_RECODING: None,
}
# The last release to write each layout.
WRITERS = {
    release.quirks & set(LAYOUT_QUIRKS): release for release in map(release_of, KNOWN_RELEASES)
}.values()


@rule("travel.copies")
@for_every_model(share=0.1)
def test_copies_predict_alike(judge, case):
    routes = [name for name in journeys.JOURNEYS if not (is_linear(case) and "slice" in name)]
    judge.routes(journeys.travelled, case | {"routes": routes})


@rule("file.read", "file.write")
@for_every_model(share=0.25)
def test_files_both_ways(judge, case):
    """The reference reads what the subject writes, and the subject reads what the reference writes."""
    files = judge.observe(models.files, case | {"routes": ["json", "ubj"]})
    for kind, content in files.items():
        try:
            document = model_document(*read_model(content))
        except InputError as error:
            judge.holds(
                False, f"the {kind} file is malformed: {error}", models.files, case | {"routes": [kind]}
            )
        seen = {"model": files["json"].decode()}
        judge.settle(judge.discrepancy(trees.train, case, {"model": json.dumps(document)}, seen))
        _loads(judge, case, encoded(document, kind), margin_of(judge, case, seen["model"]))


def _loads(judge, case, content, margin, known=None, may_decline=False):
    inputs = {"content": content, "x": case["rows"], "info": unlabelled(case["info"])}
    seen = judge.observe(models.scores_of_file, inputs)
    if not (may_decline and "refusal" in seen):
        judge.settle(judge.discrepancy(models.scores_of_file, inputs, {"margin": margin}, seen), known)


def _from_another_release(judge, case, text, writer):
    """The same scores as where it was written. Only a newer release's file may be turned down."""
    model, _ = read_model(json.loads(text))
    old_vectors = is_vector(case) and Quirk.VECTOR_LEAVES_IN_BASE_WEIGHTS in writer
    if old_vectors and first_that_applies(judge, ["old-vector-leaves-crash"]):
        return  # the ledger entry shows it; each crash would cost a new process
    lost = [Quirk.SCALAR_INTERCEPT] * ("base_margin" not in case["info"])
    lost += [Quirk.DART_IS_A_BOOSTER, Quirk.DART_WEIGHTS_OUTSIDE_MODEL] * (model.tree_weights is not None)
    causes = [LAYOUT_QUIRKS[quirk] for quirk in lost if quirk in judge.release and quirk not in writer]
    inputs = {"model": text, "x": case["rows"], "info": unlabelled(case["info"])}
    margin = judge.reference(trees.score, inputs)["margin"]
    newer = writer.version > judge.release.version
    _loads(judge, case, text, margin, first_that_applies(judge, causes), may_decline=newer)


@rule("travel.releases")
@for_every_model(share=0.1)
def test_every_layout(judge, case):
    """The subject's model, laid out by the reference as each line of releases saves it."""
    model, _ = read_model(json.loads(model_of(judge, case)))
    for writer in WRITERS:
        if Quirk.SCALAR_INTERCEPT not in writer or len(set(model.base_score)) == 1:
            _from_another_release(
                judge, case, encoded(model_document(model, writer), "json").decode(), writer
            )


@rule("travel.releases")
@for_every_model(["regression", "softprob", "dart", "categories", "vector leaves", "linear"], share=0.05)
def test_files_of_the_other_subjects(judge, case):
    if not judge.peers:
        raise NotApplicable("only one release is being checked")
    for peer in judge.peers:
        text = judge.observe(trees.train, case | {"rows": None}, on=peer)["model"]
        _from_another_release(judge, case, text, peer.release)


@rule("travel.resume")
@for_every_model(share=0.25)
def test_resuming(judge, case):
    """A file holds no random state, so it is asked for only where nothing is drawn."""
    model = replay(judge, case | {"rows": None}, audit=False)["model"]
    routes = ["itself", "pickle"] + ([] if is_random(case) else ["json", "ubj file"])
    entry = "resume-repeats-pairs" if "qid" in case["info"] else "resume-restarts-sampling"
    known = {route: [is_random(case) and entry] for route in routes}
    agree(judge, journeys.resumed, case, routes, lambda route: {f"{route} model": model}, known=known)


@rule("travel.resume")
@for_every_model(["forest", "dart"], share=0.1)
def test_resumed_draws(judge, case):
    """Where the draws do not go on as in an unbroken run, they are still those of the reference."""
    judge.compare(journeys.resumed, case | {"routes": ["itself", "copy", "json"]})
