"""Small files in each form, and ways to look into what was read."""

import ast
import json

from leaklint.documents.reading import read_document

CALL = "scaler.fit(X)"


def code(source, **fields):
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    return cell | {"source": source.splitlines(keepends=True)} | fields


def prose(source, kind="markdown"):
    return {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}


def notebook(*cells, **fields):
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4} | fields


def jupyter(content):
    return (json.dumps(content, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode(
        errors="backslashreplace"
    )


def version_3(content):
    cells = [
        {"cell_type": "code", "input": cell["source"], "language": "python", "metadata": {}, "outputs": []}
        if cell["cell_type"] == "code"
        else {key: cell[key] for key in ("cell_type", "metadata", "source")}
        for cell in content["cells"]
    ]
    sheets = [{"cells": part, "metadata": {}} for part in (cells[:1], cells[1:])]
    return {"metadata": {}, "nbformat": 3, "nbformat_minor": 0, "worksheets": sheets}


def each_cell(content, change):
    return content | {"cells": [change(cell) for cell in content["cells"]]}


def joined(content):
    return each_cell(content, lambda cell: cell | {"source": "".join(cell["source"])})


def crlf_sources(content):
    return each_cell(
        content, lambda cell: cell | {"source": [s.replace("\n", "\r\n") for s in cell["source"]]}
    )


# Each writes a notebook as some editor does.
LAYOUTS = {
    "jupyter": jupyter,
    "colab": lambda content: json.dumps(content, indent=2).encode(),
    "tabs": lambda content: json.dumps(content, indent="\t").encode(),
    "one line": lambda content: json.dumps(content).encode(),
    "minified": lambda content: json.dumps(content, separators=(",", ":")).encode(),
    "strings": lambda content: jupyter(joined(content)),
    "bom": lambda content: b"\xef\xbb\xbf" + jupyter(content),
    "crlf file": lambda content: jupyter(content).replace(b"\n", b"\r\n"),
    "crlf sources": lambda content: jupyter(crlf_sources(content)),
    "utf-16": lambda content: jupyter(content).decode().encode("utf-16"),
    "version 3": lambda content: jupyter(version_3(content)),
}


def read_cells(*cells, **fields):
    return read_document("a.ipynb", jupyter(notebook(*cells, **fields)))


def read_text(path, text):
    return read_document(path, text.encode())


def code_of(document):
    """The code of each cell as the analysis sees it."""
    return [ast.unparse(cell.tree) for cell in document.cells]


def find_call(document):
    """The cell, node and innermost statement of the one `CALL` that runs."""
    [(cell, call)] = [
        (cell, node)
        for cell in document.cells
        for node in ast.walk(cell.tree)
        if isinstance(node, ast.Call) and ast.unparse(node) == CALL
    ]
    around = [node for node in ast.walk(cell.tree) if isinstance(node, ast.stmt) and call in ast.walk(node)]
    return cell, call, around[-1]


def place_of_call(document):
    cell, call, statement = find_call(document)
    return cell.place(call, statement)


def assert_call_is_placed(document, text):
    """`text` is the cell of an .ipynb or else the whole file, with LF line ends."""
    above = text[: text.index(CALL)].split("\n")
    cell, call, statement = find_call(document)
    place = cell.place(call, statement)
    assert document.problems == []
    assert cell.text(call) == CALL
    assert (place.line, place.column) == (len(above), len(above[-1]) + 1)
    assert (place.end_line, place.end_column) == (place.line, place.column + len(CALL))
    assert place.statement[place.line - place.statement_line] == text.split("\n")[place.line - 1]
