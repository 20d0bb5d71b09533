"""Of two tables that travel together, only the one that reaches the split counts."""

import pytest
from flow.verdicts import reported_codes

PROGRAM = """\
import contextlib, copy, functools, operator, types
from collections import OrderedDict, defaultdict, deque
import numpy as np, pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC
raw = pd.read_csv("wines.csv")
y = raw.pop("good")
scaled = scale(raw)
{way}
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(SVC().fit(X_train, y_train).score(X_test, y_test))
"""
# Each ends with `X` holding TAKEN.
WAYS = [
    'D = defaultdict(dict); D["p"]["x"] = TAKEN; D["q"]["x"] = OTHER; X = D["p"]["x"]',
    'D = defaultdict(list); D["p"].append(TAKEN); D["q"].append(OTHER); X = D["p"][0]',
    'D = {}; D.setdefault("p", []).append(TAKEN); D.setdefault("q", []).append(OTHER); X = D["p"][0]',
    'D = OrderedDict([("p", TAKEN), ("q", OTHER)]); X = D["p"]',
    'D = dict(zip(["p","q"], [TAKEN, OTHER])); X = D["p"]',
    'D = {k: [] for k in ("p","q")}; D["p"].append(TAKEN); D["q"].append(OTHER); X = D["p"][-1]',
    'D = dict.fromkeys(["p","q"]); D["p"] = TAKEN; D["q"] = OTHER; X = D["p"]',
    'D = {"p": OTHER}; D.update(p=TAKEN); X = D["p"]',
    'D = {"p": OTHER} | {"p": TAKEN}; X = D["p"]',
    'D = {**{"p": OTHER}, "p": TAKEN}; X = D["p"]',
    "D = {1: TAKEN, 2: OTHER}; X = D[1]",
    "N = types.SimpleNamespace(p=TAKEN, q=OTHER); X = N.p",
    "N = types.SimpleNamespace(); N.p=TAKEN; N.q=OTHER; X = N.p",
    "L = [OTHER, TAKEN]; L.reverse(); X = L[0]",
    "L = [TAKEN, OTHER]; X = list(reversed(L))[1]",
    "L = [OTHER]; L.insert(0, TAKEN); X = L[0]",
    "L = [OTHER, TAKEN]; X = L.pop()",
    "L = [OTHER, TAKEN]; del L[0]; X = L[0]",
    "L = [OTHER]; L.clear(); L.append(TAKEN); X = L[0]",
    "L = [TAKEN] + [OTHER]; X = L[0]",
    "L = [[] for _ in range(2)]; L[0].append(TAKEN); L[1].append(OTHER); X = L[0][0]",
    "L = deque([TAKEN, OTHER]); X = L.popleft()",
    "X, *_ = TAKEN, OTHER",
    "X, Z = OTHER, TAKEN; X, Z = Z, X",
    "def g():\n    yield TAKEN\n    yield OTHER\nX, Z = g()",
    "def g():\n    yield TAKEN\n    yield OTHER\nX = next(g())",
    "X = functools.reduce(lambda u, f: f(u), [np.abs, np.sqrt], TAKEN)",
    'X = (lambda **k: k["p"])(p=TAKEN, q=OTHER)',
    "X = (lambda *k: k[0])(TAKEN, OTHER)",
    'mode = "p"\nmatch mode:\n    case "p": X = TAKEN\n    case _: X = OTHER',
    'mode = "P"\nX = TAKEN if mode.lower() == "p" else OTHER',
    'mode = "pq"\nX = TAKEN if mode.startswith("p") else OTHER',
    'mode = "p"\nX = TAKEN if mode in ["p", "r"] else OTHER',
    "mode = None\nX = TAKEN if not mode else OTHER",
    "class C:\n    p = TAKEN\n    q = OTHER\nX = C.p",
    "import enum\nclass M(enum.Enum):\n    P = 1\n    Q = 2\nm = M.P\nX = TAKEN if m == M.P else OTHER",
    "@contextlib.contextmanager\ndef g():\n    yield TAKEN\nZ = OTHER\nwith g() as X: pass",
    "X = OTHER\ntry:\n    print(1)\nfinally:\n    X = TAKEN",
    "def f():\n    global X\n    X = TAKEN\nX = OTHER\nf()",
    'X = copy.deepcopy({"p": TAKEN, "q": OTHER})["p"]',
    'X = list({"p": TAKEN, "q": OTHER}.values())[0]',
    'X = [v for k, v in {"p": TAKEN, "q": OTHER}.items() if k == "p"][0]',
    'X = next(v for k, v in [("p", TAKEN), ("q", OTHER)] if k == "p")',
    "for i, X in enumerate([OTHER, TAKEN]): pass",
    'X = operator.itemgetter("p")({"p": TAKEN, "q": OTHER})',
    'class K: pass\nk = K(); setattr(k, "p", TAKEN); setattr(k, "q", OTHER); X = k.p',
    "X = list(map(np.asarray, [TAKEN, OTHER]))[0]",
    "X, Z = (np.asarray(v) for v in (TAKEN, OTHER))",
    "X, Z = map(np.asarray, (TAKEN, OTHER))",
]


def leaks(way, taken, other):
    return reported_codes(PROGRAM.format(way=way.replace("TAKEN", taken).replace("OTHER", other)))


@pytest.mark.parametrize("way", WAYS)
def test_the_scaled_table_leaks_only_if_it_is_taken(way):
    assert leaks(way, taken="scaled", other="raw") == ["LL101"]
    assert leaks(way, taken="raw", other="scaled") == []
