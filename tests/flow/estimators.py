"""The public classes of the installed scikit-learn and imbalanced-learn, and data that each accepts."""

import importlib
import inspect

import imblearn.model_selection
import numpy as np
import sklearn.model_selection
from imblearn.utils.testing import all_estimators as imblearn_estimators
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators, get_tags

for experiment in ("enable_halving_search_cv", "enable_iterative_imputer"):
    importlib.import_module(f"sklearn.experimental.{experiment}")

ROWS = 48
COLUMNS = 4

ESTIMATORS = [made for _, made in all_estimators() + imblearn_estimators()]
SPLITTERS = [
    made
    for module in (sklearn.model_selection, imblearn.model_selection)
    for name, made in inspect.getmembers(module, inspect.isclass)
    if hasattr(made, "split") and not name.startswith("Base")
]

# Given to every class that has such a parameter: for the same result twice, and for speed.
COMMON = {"random_state": 0, "n_components": 2, "n_estimators": 3, "max_iter": 30, "n_clusters": 3}
# What a class needs to be made at all, or to do anything on a small table.
SETTINGS = {
    "CCA": {"n_components": 1},
    "ClusterCentroids": {"estimator": KMeans(n_init=1, random_state=0)},
    "DictionaryLearning": {"max_iter": 2},
    "FeatureAgglomeration": {"n_clusters": 2},
    "InstanceHardnessCV": {"estimator": LogisticRegression()},
    "InstanceHardnessThreshold": {"estimator": LogisticRegression()},
    "KMeansSMOTE": {"kmeans_estimator": 2, "cluster_balance_threshold": 0.1},
    "LeavePGroupsOut": {"n_groups": 2},
    "LeavePOut": {"p": 1},
    "LinearDiscriminantAnalysis": {"n_components": 1},
    "MiniBatchDictionaryLearning": {"max_iter": 2},
    "MiniBatchSparsePCA": {"max_iter": 2},
    "PLSCanonical": {"n_components": 1},
    "PLSSVD": {"n_components": 1},
    "PatchExtractor": {"patch_size": (1, 1)},
    "RFE": {"estimator": LinearRegression()},
    "RFECV": {"estimator": LinearRegression(), "cv": 2},
    "RadiusNeighborsTransformer": {"radius": 5.0},
    "SMOTENC": {"categorical_features": [0]},
    "SelectFromModel": {"estimator": LinearRegression()},
    "SelectKBest": {"k": 1},
    "SelfTrainingClassifier": {"estimator": LogisticRegression()},
    "SequentialFeatureSelector": {"estimator": LinearRegression(), "cv": 2, "n_features_to_select": 1},
    "SparseCoder": {"dictionary": np.eye(COLUMNS)},
    "SparsePCA": {"max_iter": 2},
    "TSNE": {"perplexity": 5, "max_iter": 250, "method": "exact"},
    "TargetEncoder": {"target_type": "binary"},
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
    "MissingIndicator": {"error_on_new": False},
    "ColumnTransformer": {"transformers": [("step", StandardScaler(), [0, 1])]},
    "FeatureUnion": {"transformer_list": [("step", StandardScaler())]},
    "Pipeline": {"steps": [("step", StandardScaler())]},
}


def make(made):
    parameters = inspect.signature(made).parameters
    common = {name: value for name, value in COMMON.items() if name in parameters}
    if "shuffle" in parameters and hasattr(made, "split"):
        common["shuffle"] = True
    return made(**common | SETTINGS.get(made.__name__, {}))


def needs_arguments(made):
    required = inspect.signature(made).parameters.values()
    return any(p.default is p.empty and p.name not in SETTINGS.get(made.__name__, ()) for p in required)


def needs_labels(made):
    return get_tags(make(made)).target_tags.required


def numbers(variant):
    """Positive numbers. The two variants differ in scale, in range and in which columns go together."""
    random = np.random.default_rng(variant)
    table = random.random((ROWS, COLUMNS)) + 0.1
    table[:, 1 + variant] += 2 * table[:, 0]
    return table * (1 + variant)


def labels(table, column):
    return (table[:, column] > np.median(table[:, column])).astype(int)


def rows_for(made, variant):
    """Rows in the form that the class takes."""
    name, table = made.__name__, numbers(variant)
    codes = table.round().astype(int)
    if name in ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer"):
        return [" ".join(f"word{code}" for code in row) for row in codes]
    if name in ("DictVectorizer", "FeatureHasher"):
        return [{f"word{code}": 1 for code in row} for row in codes]
    if name == "MultiLabelBinarizer":
        return [set(row) for row in codes]
    if name in ("LabelEncoder", "LabelBinarizer"):
        return np.arange(ROWS) % (3 + variant) - variant
    if name.endswith("Encoder") or name == "TfidfTransformer":
        return codes
    if name.endswith("Imputer") or name == "MissingIndicator":
        table[::5, variant] = np.nan
    elif name == "VarianceThreshold":
        table[:, variant] = 1
    elif name == "KernelCenterer":
        return table @ table.T
    elif name == "PatchExtractor":
        return table.reshape(ROWS, 2, 2)
    return table


def same(one, other):
    if sparse.issparse(one):
        return one.shape == other.shape and np.allclose((one - other).data, 0)
    return np.shape(one) == np.shape(other) and np.allclose(one, other, equal_nan=True)
