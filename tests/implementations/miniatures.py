"""Predictors of a few lines each: one that is right, and others that are wrong, refuse or crash."""

import json
import os

import numpy as np

import refimpl


def right(text):
    booster = refimpl.load_model(json.loads(text))
    return lambda rows: booster.predict(refimpl.DMatrix(rows), validate_features=False)


def _edited(change):
    def factory(text):
        booster = refimpl.load_model(json.loads(text))
        change(booster.model)
        return lambda rows: booster.predict(refimpl.DMatrix(rows))

    return factory


def _with_rows(change):
    return lambda text: lambda rows: right(text)(change(rows))


def no_link(text):
    return lambda rows: refimpl.load_model(json.loads(text)).predict(
        refimpl.DMatrix(rows), output_margin=True
    )


no_dart_weights = _edited(lambda model: setattr(model, "tree_weights", None))
no_intercept = _edited(lambda model: model.base_score.fill(0))
missing_left = _edited(lambda model: [tree.default_left.fill(True) for tree in model.trees])
missing_as_zero = _with_rows(np.nan_to_num)
less_or_equal = _with_rows(lambda rows: np.nextafter(rows, -np.inf))
less_by_a_step = _with_rows(lambda rows: np.nextafter(rows, np.inf))
one_word_of_codes = _with_rows(lambda rows: np.where(rows >= 32, rows % 32, rows))


def slightly_off(text):
    return lambda rows: right(text)(rows) * 1.0001


def not_a_number(text):
    return lambda rows: np.full(len(rows), np.nan)


def refuses_dart(text):
    if "weight_drop" in text:
        raise ValueError("no dropout here")
    return right(text)


def crashes_on_dart(text):
    if "weight_drop" in text:
        os._exit(9)
    return right(text)


def loses_a_row(text):
    return lambda rows: right(text)(rows)[1:]
