"""Round trips, and what a damaged or hostile file gets."""

import gzip
import json
import pickle
import struct
from dataclasses import asdict
from functools import reduce
from operator import getitem

import numpy as np
import pytest
import xgboost
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import refimpl
from refimpl import InputError
from refimpl.model_file import encoded, encoding, model_document, read_model, reading
from refimpl.releases import release_of

BODY = ("learner", "gradient_booster", "model")
TREE = (*BODY, "trees", 0)
SHAPE = ("learner", "learner_model_param")


@pytest.fixture
def document(handmade):
    model = handmade.model("categories", seed=3, features=2, rounds=2)
    model.category_names, model.tree_weights = {0: list("abcdé")}, np.float32([1, 0.5])
    assert model.trees[0].categories
    return model_document(model, release_of())


@pytest.mark.parametrize("raw_format", ["json", "ubj"])
@pytest.mark.parametrize("release", ["3.0.0", "3.1.3", "3.2.0", "3.3.0", "3.4.1"])
def test_round_trip(handmade, kind, release, raw_format):
    model, release = handmade.model(kind), release_of(release)
    model.attributes, model.feature_names = {"note": 'é"\n'}, list("αβγδ")
    model.trees[0].threshold[0] = 0 if 0 in model.trees[0].categories else -np.inf
    again, saved_by = read_model(encoded(model_document(model, release), raw_format))
    assert saved_by == release
    for tree, back in zip(model.trees, again.trees, strict=True):
        if back.cover is None:
            tree.gain = tree.cover = None
    again.base_score = np.broadcast_to(again.base_score, model.num_outputs)
    np.testing.assert_equal(asdict(again), asdict(model))


@pytest.mark.parametrize(
    "names", [["é", "", "NA"], [-3, 2**40], list(np.uint8([200, 1])), list(np.uint64([2**63]))]
)
def test_category_names_keep_their_type(handmade, names):
    model = handmade.model("categories")
    model.category_names = {0: names}
    again = read_model(encoded(model_document(model, release_of()), "ubj"))[0].category_names[0]
    assert [(type(name), name) for name in again] == [(type(name), name) for name in names]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_json_as_an_editor_saves_it(document, codec):
    text = json.dumps(document, indent=2).replace("\n", "\r\n")
    assert model_document(*read_model(text.encode(codec))) == document


@pytest.mark.parametrize("raw_format", ["json", "ubj"])
def test_truncated(document, raw_format):
    content = encoded(document, raw_format)
    for length in range(1, len(content), 13):
        with pytest.raises(InputError, match="cut short"):
            read_model(content[:length])


def sized(prefix, count):
    return b"{L" + struct.pack(">q", 1) + b"a" + prefix + struct.pack(">q", count) + b"}"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "empty"),
        (pickle.dumps({"learner": 1}), "pickle"),
        (b"binf" + bytes(200), "old binary"),
        (gzip.compress(b"{}"), "compressed"),
        (b"0:[f0<1] yes=1,no=2", "not JSON"),
        (b"[]", "is not an object"),
        (b"[" * 10**5, "nested too deeply"),
        (sized(b"[" * 10**5, 0), "nested too deeply"),
        (sized(b"[$d#L", 2**60), "not UBJSON"),
        (sized(b"[$U#L", 2**40), "not UBJSON"),
        (sized(b"[#L", 2**40), "not UBJSON"),
        (sized(b"[$Z#L", 2**31), "not UBJSON"),
        (sized(b"SL", 2**40), "not UBJSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_model(content, complaint):
    with pytest.raises(InputError, match=complaint):
        read_model(content)


def test_bytes_that_only_look_like_a_container_of_nulls(document):
    document["learner"]["attributes"] = {"note": "[$Z#L"}
    assert read_model(encoded(document, "ubj"))[0].attributes == {"note": "[$Z#L"}


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (("version", 0), 2, "older than 3.0.0"),
        ((*SHAPE, "num_feature"), "many", "num_feature is not a whole number from 1 "),
        ((*SHAPE, "num_class"), "4000000000", "num_class"),
        ((*SHAPE, "base_score"), "[1,2]", "base_score has 2 entries"),
        ((*SHAPE, "base_score"), "half", "base_score"),
        (("learner", "objective", "name"), "reg:other", "objective"),
        (("learner", "feature_names"), ["a"], "feature_names"),
        (("learner", "gradient_booster", "name"), "forest", "name"),
        ((*BODY, "gbtree_model_param", "num_trees"), "2000000000", "trees has 2 entries"),
        ((*BODY, "tree_info", 0), 1, "tree_info"),
        ((*BODY, "iteration_indptr", 2), 9, "iteration_indptr"),
        ((*BODY, "weight_drop"), [1], "weight_drop"),
        ((*BODY, "cats", "enc", 0, "offsets", 1), 5, "offsets"),
        ((*TREE, "id"), 1, "ids"),
        ((*TREE, "tree_param", "num_nodes"), "2000000000", r"trees\[0\].left_children has"),
        ((*TREE, "tree_param", "size_leaf_vector"), "3", "size_leaf_vector"),
        ((*TREE, "left_children", 0), 0, "cycle"),
        ((*TREE, "left_children", 0), 2, "share a node"),
        ((*TREE, "left_children", 0), 99, "left_children has an entry outside"),
        ((*TREE, "left_children", 0), 1.5, "whole numbers"),
        ((*TREE, "right_children", 0), -1, "no child"),
        ((*TREE, "parents", 1), 2, "parents"),
        ((*TREE, "split_indices", 0), 2, "split_indices"),
        ((*TREE, "split_conditions", 0), "1", "split_conditions"),
        ((*TREE, "sum_hessian"), [], "sum_hessian"),
        (("learner", "feature_types"), ["q"], "feature_types"),
        ((*TREE, "categories"), [2**30], "categories"),
        ((*TREE, "categories_nodes"), [], "categories_nodes"),
        ((*TREE, "categories_sizes", 0), 2**30, "categories_sizes"),
    ],
)
def test_damaged_fields(document, path, value, complaint):
    reduce(getitem, path[:-1], document)[path[-1]] = value
    with pytest.raises(InputError, match=complaint):
        refimpl.load_model(document)


@pytest.mark.parametrize("field", ["loss_changes", "sum_hessian", "base_weights", "default_left", "parents"])
def test_a_scalar_tree_needs_every_field(document, field):
    del reduce(getitem, TREE, document)[field]
    with pytest.raises(InputError, match=f"{field} is missing"):
        read_model(document)


def test_names_and_types_are_optional(document):
    del document["learner"]["feature_names"], document["learner"]["feature_types"]
    assert read_model(document)[0].feature_names is None


def test_a_threshold_that_is_nan(handmade):
    model = handmade.model()
    model.trees[0].threshold[0] = np.nan
    with pytest.raises(InputError, match="split_conditions has a threshold that is NaN"):
        read_model(model_document(model, release_of()))


def test_the_most_rounds_of_a_linear_model():
    booster = refimpl.train({"booster": "gblinear"}, refimpl.DMatrix([[1]], [1]), 1)
    document = json.loads(booster.save_raw("json"))
    reduce(getitem, BODY, document)["boosted_rounds"] = 10**7
    assert read_model(document)[0].num_rounds == 10**7
    reduce(getitem, BODY, document)["boosted_rounds"] += 1
    with pytest.raises(InputError, match="boosted_rounds"):
        read_model(document)


def test_saving_over_a_file_keeps_its_permissions(document, tmp_path):
    path = tmp_path / "model.json"
    path.touch(0o600)
    refimpl.load_model(document).save_model(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_cycle_apart_from_the_root(handmade):
    model = handmade.model(rounds=1, splits=1)
    tree = model.trees[0]
    tree.left[:], tree.right[:], tree.parent[:] = (-1, 1, -1), (-1, 2, -1), (-1, 1, 1)
    with pytest.raises(InputError, match="cycle"):
        read_model(model_document(model, release_of()))


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    )
    return [place for key, child in children for place in [(*path, key), *places(child, (*path, key))]]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    data=st.data(), value=st.sampled_from([None, -1, 0, 1, 3, 2**70, 1e300, "", "1", "x", [], [[]], {}, ...])
)
def test_any_one_edit_is_refused_or_can_be_scored(handmade, document, data, value):
    edited = json.loads(json.dumps(document))
    *path, last = data.draw(st.sampled_from(places(edited)))
    holder = reduce(getitem, path, edited)
    if value is ...:
        del holder[last]
    else:
        holder[last] = value
    try:
        margins = refimpl.load_model(edited).inplace_predict(handmade.rows(5, 2))
    except InputError:
        return
    assert len(margins) == 5


def test_limits(handmade, tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    path.write_bytes(encoded(model_document(handmade.model(splits=40), release_of()), "json"))
    monkeypatch.setattr(reading, "MAX_DEPTH", 2)
    with pytest.raises(InputError, match="more than 2 levels"):
        read_model(path)
    monkeypatch.setattr(encoding, "MAX_BYTES", path.stat().st_size)
    assert encoding.read_file(path) == path.read_bytes()
    monkeypatch.setattr(encoding, "MAX_BYTES", path.stat().st_size - 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_model(path)
    with pytest.raises(InputError, match="cannot read"):
        read_model(tmp_path)


def test_a_failed_save_leaves_the_old_file(document, tmp_path, monkeypatch):
    def disk_full(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    booster, path = refimpl.load_model(document), tmp_path / "model.json"
    booster.save_model(path)
    monkeypatch.setattr(type(path), "write_bytes", disk_full)
    with pytest.raises(InputError, match="No space"):
        booster[:1].save_model(path)
    assert json.loads(path.read_bytes()) == document
    assert list(tmp_path.iterdir()) == [path]


def test_an_old_layout_refuses_several_intercepts(handmade):
    model = handmade.model("two outputs")
    model.base_score[1] = 9
    with pytest.raises(InputError, match=r"^base_score"):
        model_document(model, release_of("3.0.5"))


@pytest.mark.parametrize(("value", "text"), [(np.inf, "[Infinity]"), (np.nan, "[NaN]")])
def test_an_intercept_that_is_not_finite(handmade, value, text):
    model = handmade.model()
    model.base_score[:] = value
    assert reduce(getitem, SHAPE, model_document(model, release_of()))["base_score"] == text


def test_ubjson_as_xgboost_writes_it():
    """Its typed arrays of bytes come out of the decoder as `bytes`."""
    booster = xgboost.train({}, xgboost.DMatrix([[0], [1], [np.nan]], label=[0, 9, 0]), 1)
    binary, text = (model_document(*read_model(booster.save_raw(each))) for each in ("ubj", "json"))
    assert binary == text
