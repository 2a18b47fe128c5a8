"""The table of releases. No other code tests a version number: it asks `Quirk.X in release`.

With no quirk on, the reference computes what is intended. Each quirk is one way in which some releases depart
from that.
"""

import re
from dataclasses import dataclass, field, replace
from enum import Enum

from refimpl.errors import InputError

Version = tuple[int, int, int]

KNOWN_RELEASES = (
    *("3.0.0", "3.0.1", "3.0.2", "3.0.3", "3.0.4", "3.0.5"),
    *("3.1.0", "3.1.1", "3.1.2", "3.1.3", "3.2.0", "3.3.0", "3.4.0", "3.4.1"),
)
NEWEST = KNOWN_RELEASES[-1]


class Quirk(Enum):
    """Each row: the first release with the quirk, the last one, and what those releases do."""

    def __init__(self, first: str, last: str, summary: str) -> None:
        self.releases = KNOWN_RELEASES[KNOWN_RELEASES.index(first) : KNOWN_RELEASES.index(last) + 1]
        self.summary = summary

    @property
    def id(self) -> str:
        return self.name.lower().replace("_", "-")

    # Cuts
    CUTS_BY_PRUNING = "3.0.0", "3.2.0", "Cuts come from pruning a finer sketch, not from rank queries."
    FINITE_LOWEST_CUT = "3.0.0", "3.2.0", "The outer cuts are computed in float64, and the lowest is finite."
    APPROX_LOSES_BINS = "3.0.0", "3.2.0", "The per-tree sketch of approx keeps about half of max_bin."
    GROUP_WEIGHT_LAGS_A_ROW = (
        "3.0.0",
        "3.2.0",
        "The sketch gives a query's first row the weight of the query before.",
    )
    MARGIN_FOLLOWS_BINS = (
        "3.0.0",
        NEWEST,
        "Training routes a value beyond the outer cuts otherwise than predict does.",
    )
    FOREST_MARGIN_FOLLOWS_BINS = (
        "3.4.0",
        NEWEST,
        "Forests, too, route such a value by its bin while training.",
    )
    # Weight and gain
    FLOAT32_GAIN = "3.0.0", "3.3.0", "A node's score is computed in float32."
    GAIN_OMITS_L1 = "3.0.0", "3.3.0", "The gain omits the L1 term when weights are clipped or constrained."
    LIGHT_NODE_IS_ZERO = "3.0.0", "3.3.0", "A node lighter than min_child_weight gets weight 0."
    EMPTY_CHILD_ALLOWED = "3.0.0", "3.3.0", "With min_child_weight 0, a child may have no hessian."
    EXACT_ROOT_FEATURES_BY_ROWS = (
        "3.0.0",
        NEWEST,
        "With interaction constraints, exact roots skip features numbered past the row count.",
    )
    REFRESH_IGNORES_MONOTONE = (
        "3.0.0",
        "3.3.0",
        "refresh ignores monotone constraints instead of refusing them.",
    )
    # Row and column sampling
    LOADING_SKIPS_SEED = (
        "3.0.0",
        "3.0.5",
        "A booster loaded from a file does not seed the engine if seed is 0.",
    )
    SHARED_ENGINE = "3.0.0", "3.2.0", "All boosters of a thread draw from one random engine."
    PRIVATE_COLUMN_ENGINE = "3.0.0", "3.2.0", "Columns are shuffled by one long-lived engine of their own."
    NO_GRADIENT_SAMPLING = "3.0.0", "3.1.3", "gradient_based sampling is refused on the CPU."
    SURE_ROWS_SKIP_DRAW = "3.2.0", "3.3.0", "gradient_based sampling draws nothing for rows that must stay."
    SEED_BY_CALLERS_ROUND = "3.0.0", "3.2.0", "seed_per_iteration counts from 0 again when training resumes."
    # DART
    DART_RATE_PER_TREE = "3.0.0", "3.3.0", "DART normalises by eta over the number of new trees, not by eta."
    DART_IS_A_BOOSTER = "3.0.0", "3.2.0", "Dropout needs booster=dart; gbtree ignores its parameters."
    DART_WEIGHTS_OUTSIDE_MODEL = "3.0.0", "3.3.0", "A file holds DART's weights beside the trees' model."
    # Vector leaves
    VECTOR_INTERACTS_AT_ROOT = (
        "3.0.0",
        "3.1.3",
        "Vector trees accept interaction constraints, and then fail below the root.",
    )
    VECTOR_NO_DUMP = "3.0.0", "3.1.3", "Vector trees refuse text and JSON dumps."
    VECTOR_GAIN_UNCLIPPED = "3.0.0", "3.3.0", "A vector node's score is -w·T, too low when w is clipped."
    VECTOR_IGNORES_CHILD_WEIGHT = "3.0.0", "3.3.0", "min_child_weight never blocks a vector split."
    VECTOR_NO_CONSTRAINTS = "3.0.0", "3.3.0", "Vector trees refuse monotone and interaction constraints."
    VECTOR_CATEGORIES_AS_NUMBERS = (
        "3.0.0",
        "3.1.3",
        "Vector trees scan category codes as if they were numbers.",
    )
    VECTOR_NO_CATEGORIES = "3.2.0", "3.2.0", "Vector trees refuse categorical features."
    VECTOR_ONE_HOT_ONLY = "3.3.0", "3.3.0", "Vector trees split categories one against the rest only."
    VECTOR_LEAVES_IN_BASE_WEIGHTS = (
        "3.0.0",
        "3.1.3",
        "Vector trees are saved without leaf_weights or statistics.",
    )
    VECTOR_ROUNDING = "3.0.0", "3.3.0", "Vector trees scale leaves in float64 and add covers in float32."
    VECTOR_NO_REFIT = "3.0.0", "3.1.3", "Leaf refit refuses vector leaves."
    VECTOR_NO_DART = "3.0.0", "3.2.0", "DART refuses vector leaves."
    # Objectives and intercepts
    LEAF_REFIT = "3.0.0", "3.3.0", "Absolute and quantile error use sign gradients, then refit each leaf."
    REFIT_REFUSES_FORESTS = "3.0.0", "3.1.3", "Leaf refit refuses num_parallel_tree above 1."
    NO_EXPECTILE = "3.0.0", "3.2.0", "There is no expectile objective or metric."
    SCALAR_INTERCEPT = "3.0.0", "3.0.5", "All outputs share one intercept, the mean of their estimates."
    SOFTMAX_INTERCEPT_IS_PROBABILITY = "3.1.0", "3.1.3", "Class shares are used as starting margins."
    LOG_ERROR_MEAN_INTERCEPT = "3.0.0", "3.0.2", "Squared log error starts from the mean label."
    LOGITRAW_INTERCEPT_IS_PROBABILITY = "3.0.0", NEWEST, "binary:logitraw uses the mean label as a margin."
    COX_TIES_BY_ROW_ORDER = (
        "3.0.0",
        NEWEST,
        "The Cox gradient of tied times depends on the order of the rows.",
    )
    PAIR_SEED_FROM_ROUND = "3.0.0", "3.3.0", "Sampled ranking pairs are seeded by the round, not by seed."
    PAIR_SEED_LAGS_A_ROUND = (
        "3.0.0",
        "3.0.5",
        "The seed of sampled ranking pairs is that of the round before.",
    )
    LOG_ERROR_USES_POS_WEIGHT = "3.0.0", "3.0.2", "Squared log error applies scale_pos_weight."
    HUBER_TRAINS_ONE_TARGET = (
        "3.0.0",
        "3.1.3",
        "Pseudo-Huber gives the first target the last one's gradient, and the others none.",
    )
    LOG_ERROR_TRAINS_ONE_TARGET = (
        "3.0.3",
        "3.1.3",
        "Squared log error gives the first target the last one's gradient, and the others none.",
    )
    COUNTS_ONE_TARGET = "3.0.0", "3.1.3", "Poisson and Tweedie refuse several label columns."
    FRACTIONAL_CLASSES = "3.0.0", "3.0.5", "A fractional class label is accepted, and matches no class."
    CONSTANT_LABEL_REFUSED = "3.0.0", "3.1.3", "The logistic objectives refuse an intercept of 0 or 1."
    SOFTMAX_UNDERFLOWS = (
        "3.0.0",
        NEWEST,
        "The softmax gradient is NaN when all of a row's margins are below about -104.",
    )
    COX_RISK_SET_BY_SUBTRACTION = (
        "3.0.0",
        NEWEST,
        "Cox risk sets are differences from a float32 total, which cancels when margins are far apart.",
    )
    POSITION_BIAS_RESTARTS = "3.0.0", NEWEST, "Continued training forgets the learned position bias."
    # Metrics
    LOGITRAW_METRICS_SEE_MARGINS = (
        "3.0.0",
        NEWEST,
        "Under binary:logitraw, metrics treat margins as probabilities.",
    )
    RANK_METRICS_STOP_AT_32 = "3.0.0", NEWEST, "ndcg, map and pre without @n look at the first 32 rows only."
    NDCG_METRIC_IGNORES_GAIN = "3.0.0", "3.0.2", "An ndcg named in eval_metric ignores ndcg_exp_gain."
    NDCG_EMPTY_QUERY_UNWEIGHTED = "3.0.0", NEWEST, "ndcg does not weight a query that has no relevant row."
    RANK_AUC_COUNTS_EQUAL_LABELS = (
        "3.0.0",
        NEWEST,
        "The auc of a query counts pairs with equal labels, by row order.",
    )
    NO_MULTI_LABEL_AUC = "3.0.0", "3.3.0", "auc and aucpr refuse several label columns."
    STOPPING_MINIMISES_SCORES = (
        "3.0.0",
        NEWEST,
        "Early stopping minimises ams and interval-regression-accuracy.",
    )
    DEFAULT_AFT_METRIC_IGNORES_SCALE = "3.0.0", NEWEST, "The default aft-nloglik always uses a scale of 1."
    # gblinear
    GREEDY_SKIPS_A_FEATURE = (
        "3.0.0",
        NEWEST,
        "The greedy and thrifty selectors make one update too few each round.",
    )
    LINEAR_BIAS_UNGUARDED = "3.0.0", "3.0.0", "The bias of gblinear is NaN once the hessians sum to 0."
    LINEAR_FIRST_INTERCEPT = "3.1.0", NEWEST, "gblinear adds the first output's intercept to every output."
    # Files and dumps
    NAN_FILLER = "3.0.0", "3.0.0", "A file holds NaN as the threshold of a categorical split or vector leaf."
    JSON_DUMP_SHORTENS_LEAVES = (
        "3.2.0",
        "3.3.0",
        "The JSON dump writes ... for the middle of a long vector leaf, which is not JSON.",
    )
    NODE_TABLE_FROM_TEXT = (
        "3.0.0",
        "3.3.0",
        "trees_to_dataframe has no Target column, and lists category codes as text.",
    )
    # Categories from data frames
    NO_RECODING = "3.0.0", "3.0.5", "Category names are not saved; a frame's own codes are trusted."
    UNSEEN_CATEGORY_IS_NEXT = "3.1.0", "3.2.0", "An unseen category is scored as the next known name."
    CATEGORY_NAMES_TRUNCATED = "3.1.0", "3.3.0", "Category names are cut by characters counted as bytes."


@dataclass(frozen=True)
class Release:
    """A version and the quirks that are on. `toggled` gives a release that never shipped."""

    version: Version
    quirks: frozenset[Quirk]

    def __contains__(self, quirk: Quirk) -> bool:
        return quirk in self.quirks

    def __str__(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def known(self) -> bool:
        """False for a release that is not in the table, and has the quirks of the one before it."""
        return str(self) in KNOWN_RELEASES

    def toggled(self, *quirks: Quirk) -> "Release":
        return replace(self, quirks=self.quirks ^ set(quirks))


@dataclass(frozen=True)
class Watched(Release):
    """Remembers which of its quirks were asked about."""

    consulted: set[Quirk] = field(default_factory=set, compare=False)

    def __contains__(self, quirk: Quirk) -> bool:
        self.consulted.add(quirk)
        return quirk in self.quirks


def release_of(name: "str | Release | None" = None) -> Release:
    """The release called `name`, such as "3.2.0"; the newest known one by default."""
    if isinstance(name, Release):
        return name
    version = _version(NEWEST if name is None else name)
    earlier = [known for known in KNOWN_RELEASES if _version(known) <= version]
    if not earlier:
        raise InputError(f"release: xgboost {name} is older than {KNOWN_RELEASES[0]}, the first one modelled")
    return Release(version, frozenset(quirk for quirk in Quirk if earlier[-1] in quirk.releases))


def _version(name: str) -> Version:
    match = re.match(r"(\d+)\.(\d+)\.(\d+)", str(name))
    if not match:
        raise InputError(f"release: {name!r} is not a version such as {NEWEST}")
    return int(match[1]), int(match[2]), int(match[3])
