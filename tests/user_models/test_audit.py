import hashlib
import json

import numpy as np
import pytest
import xgboost
from scipy import sparse

import conformance
import refimpl

AUDIT = "audit model.json --data train.csv --label body_mass_g"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4)).round(1)
Y, WEIGHT, QUERY = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0), RNG.random(200) + 0.5, np.arange(200) // 10


def test_an_honest_model_conforms_and_its_report_holds_no_rows(cli, penguins, tmp_path):
    done = cli(f"{AUDIT} --params params.json")
    assert (done.status, done.results["verdict"], done.results["findings"]) == (0, "conforms", [])
    digest = hashlib.sha256((tmp_path / "train.csv").read_bytes()).hexdigest()
    assert done.results["run"]["data"] == {"file": "train.csv", "sha256": digest, "rows": 342, "features": 7}
    reports = "".join(path.read_text("utf-8") for path in (tmp_path / "reports").iterdir())
    assert not any(private in reports for private in ("Torgersen", "39.1,", str(tmp_path)))


def test_an_edited_leaf_is_named_and_drawn(cli, penguins, tmp_path):
    document = json.loads((tmp_path / "model.json").read_text())
    tree = document["learner"]["gradient_booster"]["model"]["trees"][3]
    tree["split_conditions"][-1] *= 1.001
    (tmp_path / "model.json").write_text(json.dumps(document))
    done = cli(f"{AUDIT} --params params.json")
    first = done.results["findings"][0]
    assert (done.status, first["rule"], first["tree"], first["node"]) == (
        1,
        "leaf.value",
        3,
        len(tree["parents"]) - 1,
    )
    assert first["observed"] == pytest.approx(1.001 * first["expected"])
    pairs = zip(first["expected_tree"], first["observed_tree"], strict=True)
    assert [ours["id"] for ours, theirs in pairs if ours != theirs] == [first["node"]]
    assert first["table"] is None


@pytest.mark.parametrize("params", ["", "--params loaded.json"])
def test_missing_parameters_are_not_taken_for_defaults(cli, penguins, tmp_path, params):
    (tmp_path / "loaded.json").write_text(xgboost.Booster(model_file="model.json").save_config())
    done = cli(f"{AUDIT} {params}")
    assert (done.status, done.results["verdict"], done.results["findings"]) == (2, "undecided", [])
    assert "parameters are missing" in done.out
    assert not conformance.audit(xgboost.Booster(model_file="model.json"), penguins.X, penguins.y).ok


def test_the_reports_never_replace_an_input(cli, penguins, tmp_path):
    (tmp_path / "params.json").rename("results.json")
    done = cli(f"{AUDIT} --params results.json --out .")
    assert (done.status, "is an input" in done.err) == (2, True)
    assert json.loads((tmp_path / "results.json").read_text()) == penguins.params


def test_a_known_defect_is_named_and_counts_only_when_strict(tmp_path):
    params = {"alpha": 3, "max_delta_step": 100}
    refimpl.train(params, refimpl.DMatrix(X, Y), 2, release="3.2.0").save_model(tmp_path / "m.json")
    answer = conformance.audit(tmp_path / "m.json", X, Y, params=params)
    assert answer.ok
    assert [finding.known for finding in answer.findings] == ["gain-omits-l1"]
    assert conformance.audit(tmp_path / "m.json", X, Y, params=params, strict=True).verdict == "differs"


def absolute_error(labels, margins):
    return np.sign(margins - labels), np.ones(len(labels))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("wrapper", "fit", "reading"),
    [
        (
            lambda: xgboost.XGBRegressor(missing=0, subsample=0.7),
            {"sample_weight": WEIGHT},
            {"weight": WEIGHT},
        ),
        (lambda: xgboost.XGBRegressor(objective=absolute_error), {}, {}),
        (lambda: xgboost.XGBRegressor(early_stopping_rounds=1), {"eval_set": [(X, -Y)], "verbose": 0}, {}),
        (lambda: xgboost.XGBRegressor(feature_weights=[1, 5, 2, 1], colsample_bynode=0.5), {}, {}),
        (lambda: xgboost.XGBClassifier(), {}, {}),
        (lambda: xgboost.XGBRFRegressor(), {}, {}),
        (lambda: xgboost.XGBRanker(), {"qid": QUERY}, {"qid": QUERY}),
        (lambda: xgboost.XGBRanker(), {"group": [50, 150]}, {"group": [50, 150]}),
    ],
)
def test_a_wrapper_supplies_its_own_parameters(wrapper, fit, reading):
    fitted = wrapper().set_params(n_estimators=4, max_depth=3, n_jobs=1).fit(X, Y, **fit)
    assert conformance.audit(fitted, X, Y, **reading).ok
    assert not conformance.audit(fitted, X, Y[::-1], **reading).ok


def test_get_params_serves_as_params_and_counts_the_rounds():
    wrapper = xgboost.XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1)
    params = wrapper.get_params()
    booster = wrapper.fit(X, Y).get_booster()
    assert conformance.audit(booster, X, Y, params=params).ok
    assert conformance.audit(booster[:2], X, Y, params=params).findings[0].rule == "model.shape"


def test_a_booster_and_a_sparse_matrix_with_progress():
    table, steps = sparse.csr_matrix(np.where(X > 0, X, 0)), []
    booster = xgboost.train({"max_depth": 3, "nthread": 1}, xgboost.DMatrix(table, Y), 3)
    assert conformance.audit(booster, table, Y, progress=lambda *step: steps.append(step)).ok
    assert steps[-1] == (3, 3)


def test_a_custom_objective_must_be_given():
    def obj(margins, data):
        return absolute_error(data.get_label(), margins)

    booster = xgboost.train({"max_depth": 2}, xgboost.DMatrix(X, Y), 2, obj=obj)
    assert conformance.audit(booster, X, Y, obj=obj).ok
    assert conformance.audit(booster, X, Y).verdict == "undecided"


@pytest.mark.filterwarnings("ignore")
def test_what_a_config_or_a_file_cannot_tell_is_undecided():
    params = {"booster": "gblinear", "updater": "coord_descent", "feature_selector": "greedy", "top_k": 1}
    booster = xgboost.train(params, xgboost.DMatrix(X, Y), 2)
    assert conformance.audit(booster, X, Y, params=params).ok
    assert conformance.audit(booster, X, Y).verdict == "undecided"
    assert conformance.audit(xgboost.XGBRegressor(n_estimators=2, reg_alpha=0.1, **params).fit(X, Y), X, Y).ok
    assert conformance.audit(booster, X, Y, params=params | {"device": "cuda"}).verdict == "undecided"
