"""A helper is followed however Python reaches it."""

from textwrap import indent

import pytest
from projects.stages import BALANCE, IMPORTS, JUDGE, LOAD

HELPER = f"{IMPORTS}def balance(df):\n{indent(BALANCE, '    ')}    return df\n"
HARMLESS = "def balance(df):\n    return df\n"
IMPORT = "from shop.helper import balance\n"

WAYS = {
    "imported in one arm": """
if sys.argv[1] == "even":
    from shop.helper import balance
else:
    from harmless import balance
df = balance(df)""",
    "imported after a failed import": """
try:
    from installed.helper import balance
except ImportError:
    from shop.helper import balance
df = balance(df)""",
    "a dotted name, piece by piece": """
first, *rest = "shop.helper.balance".split(".")
found = __import__(first)
for name in rest:
    found = getattr(found, name)
df = found(df)""",
    "the table of modules": """
module, _, name = "shop.helper.balance".rpartition(".")
__import__(module)
df = getattr(sys.modules[module], name)(df)""",
    "the running module": IMPORT + 'df = getattr(sys.modules[__name__], "balance")(df)',
    "a module's dict": 'from shop import helper\ndf = helper.__dict__["balance"](df)',
    "a module's variables": 'from shop import helper\ndf = vars(helper)["balance"](df)',
    "a path": """
import importlib.util
spec = importlib.util.spec_from_file_location("helper", "shop/helper.py")
helper = importlib.util.module_from_spec(spec)
spec.loader.exec_module(helper)
df = helper.balance(df)""",
    "located": 'import pydoc\ndf = pydoc.locate("shop.helper.balance")(df)',
    "reloaded": "import importlib\nfrom shop import helper\ndf = importlib.reload(helper).balance(df)",
    "folded": IMPORT
    + "import functools\ndf = functools.reduce(lambda table, step: step(table), [balance], df)",
    "a setter": IMPORT
    + """
class Store:
    @property
    def table(self):
        return self._table
    @table.setter
    def table(self, table):
        self._table = balance(table)
store = Store()
store.table = df
df = store.table""",
    "an item": IMPORT
    + """
class Store:
    def __init__(self):
        self.tables = {}
    def __setitem__(self, name, table):
        self.tables[name] = balance(table)
store = Store()
store["all"] = df
df = store.tables["all"]""",
    "a context": IMPORT
    + """
class Balanced:
    def __enter__(self):
        return balance(df)
with Balanced() as df:
    pass""",
    "a delegate": IMPORT
    + """
class Inner:
    def prepared(self, table):
        return balance(table)
class Outer:
    def __getattr__(self, name):
        return getattr(Inner(), name)
df = Outer().prepared(df)""",
    "its own class": IMPORT
    + """
class Step:
    def twin(self):
        return type(self)()
    def other_twin(self):
        return self.__class__()
    def __call__(self, table):
        return balance(table)
df = Step().twin().other_twin()(df)""",
    "an executor": IMPORT
    + """
from concurrent.futures import ThreadPoolExecutor, as_completed
with ThreadPoolExecutor() as pool:
    for future in as_completed([pool.submit(balance, df)]):
        df = future.result()""",
    "a pool": IMPORT + "from multiprocessing import Pool\ndf = Pool().apply_async(balance, (df,)).get()",
    "a pool with tuples": IMPORT
    + "from multiprocessing import Pool\n(df,) = Pool().starmap(balance, [(df,)])",
    "a thread": IMPORT
    + """
from threading import Thread
done = {}
Thread(target=lambda table: done.update(df=balance(table)), args=(df,)).start()
df = done["df"]""",
    "spawned processes": IMPORT
    + """
import torch.multiprocessing as mp
done = {}
mp.spawn(lambda rank, table: done.update(df=balance(table)), args=(df,), nprocs=2)
df = done["df"]""",
    "an app's state": IMPORT
    + """
import streamlit as st
if "df" not in st.session_state:
    st.session_state.df = None
if st.button("Load"):
    st.session_state["df"] = balance(df)
df = st.session_state.df""",
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("helper", "codes"), [(HELPER, ["LL201"]), (HARMLESS, [])], ids=["leak", "clean"])
def test_the_verdict_is_that_of_the_helper(project, leaks, way, helper, codes):
    program = f"import sys\n{IMPORTS}{LOAD}{WAYS[way]}\n{JUDGE}"
    project({"shop/__init__.py": "", "shop/helper.py": helper, "harmless.py": HARMLESS, "train.py": program})
    assert [code for _, code in leaks()] == codes
