"""Notebooks in Markdown: Quarto, MyST and Jupytext's own form."""

import re
from typing import NamedTuple

from leaklint.documents.chunks import Chunk, notebook_of, tags_in
from leaklint.documents.errors import Unreadable, other_language
from leaklint.documents.limits import require_block_count
from leaklint.documents.model import Document
from leaklint.documents.notebook import is_python
from leaklint.finding import Problem

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_NOTEBOOK_KEY = re.compile(r"^[ \t]*(?:jupytext|kernelspec)[ \t]*:", re.MULTILINE)
_KERNEL_LANGUAGE = re.compile(
    r"^( *)kernelspec:.*\n(?:\1 .*\n)*?\1 +language: *[\"']?([\w+#-]+)", re.MULTILINE
)
_OPENING_FENCE = re.compile(r"^[ \t]*+(`{3,}+(?!.*`)|~{3,}+|:{3,}+(?=\{code-cell\}))(.*)\n", re.MULTILINE)
_QUARTO_ENGINE = re.compile(r"\{[ \t]*([A-Za-z]\w*)(?:[ \t,].*)?\}")
_QUARTO_OPTIONS = re.compile(r"(?:[ \t]*# ?\|.*\n)*")
_NOT_EVALUATED = re.compile(r"\beval[ \t]*[:=][ \t]*(?:false|F)\b", re.IGNORECASE)
_MYST_OPTIONS = re.compile(r"[ \t]*---[ \t]*\n(?:.*\n)*?[ \t]*---[ \t]*\n|(?:[ \t]*:[\w-]+:.*\n)+")


class _Fence(NamedTuple):
    info: str  # what follows the opening backticks
    body: str
    first_line: int


def has_notebook_front_matter(text: str) -> bool:
    return _NOTEBOOK_KEY.search(_front_matter(text)) is not None


def read_quarto(path: str, data: bytes, text: str) -> Document:
    chunks, engines = [], []
    for info, body, first_line in _fences(path, text):
        if engine := _QUARTO_ENGINE.match(info):
            engines.append(engine[1].lower())
            options = _start_of(body, _QUARTO_OPTIONS)
            if engines[-1] == "python" and not _NOT_EVALUATED.search(f"{info}\n{options}"):
                chunks.append(Chunk(body, first_line, tags=tags_in(options)))
    if "python" not in engines:
        for language in ("R", "Julia"):
            if language.lower() in engines:
                raise other_language(path, language)
    return notebook_of(path, data, chunks)


def read_markdown(path: str, data: bytes, text: str) -> Document:
    front_matter = _front_matter(text)
    kernel = _KERNEL_LANGUAGE.search(front_matter)
    if kernel and not is_python(kernel[2]):
        raise other_language(path, kernel[2])
    plain_fences_run = re.search(r"format_name:[ \t]*markdown\b", front_matter)

    chunks = []
    for info, body, first_line in _fences(path, text):
        kind, _, rest = info.partition(" ")
        if kind == "{code-cell}" and is_python(rest.strip()):
            options = _start_of(body, _MYST_OPTIONS)
            chunks.append(
                Chunk(body[len(options) :], first_line + options.count("\n"), tags=tags_in(options))
            )
        elif kind == "python" and plain_fences_run:
            chunks.append(Chunk(body, first_line, tags=tags_in(rest)))
    if not chunks and not has_notebook_front_matter(text):
        message = (
            "not a notebook: this Markdown has no code cells, and no jupytext or kernelspec front matter"
        )
        raise Unreadable(Problem(path, message, fatal=False))
    return notebook_of(path, data, chunks)


def _front_matter(text: str) -> str:
    found = _FRONT_MATTER.match(text)
    return found[1] if found else ""


def _start_of(text: str, pattern: re.Pattern[str]) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def _fences(path: str, text: str) -> list[_Fence]:
    """The outermost fenced blocks. One that is never closed runs to the end."""
    fences = []
    position, line = 0, 1
    while opening := _OPENING_FENCE.search(text, position):
        fence, start = opening[1], opening.end()
        closing = re.compile(rf"^[ \t]*+{fence[0]}{{{len(fence)},}}+[ \t]*$", re.MULTILINE).search(
            text, start
        )
        end, after = closing.span() if closing else (len(text), len(text))
        line += text.count("\n", position, start)
        fences.append(_Fence(opening[2].strip(), text[start:end], line))
        require_block_count(path, len(fences))
        line += text.count("\n", start, after)
        position = after
    return fences
