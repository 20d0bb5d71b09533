"""What changed between two readings of a file."""

import difflib
from collections.abc import Iterator

from leaklint.documents.model import Document
from leaklint.documents.text import split_lines, suffix_of, text_encoding, with_lf

_PATCH_CONTEXT = 3


def diff_documents(before: Document, after: Document) -> str:
    """A patch for `git apply`, or for an .ipynb file a diff of each cell.

    Encode it as UTF-8 with `surrogateescape`, so that a patch of a file in another encoding has its bytes.
    """
    old_name, new_name = (_patch_name(f"{side}/{before.path}") for side in "ab")
    if suffix_of(before.path) == ".ipynb":
        hunks = diff_cells(before, after, _PATCH_CONTEXT)
        return f"--- {old_name}\n+++ {new_name}\n{hunks}" if hunks else ""
    old, new = (split_lines(side.data.decode(errors="surrogateescape")) for side in (before, after))
    lines = difflib.unified_diff(old, new, old_name, new_name, n=_PATCH_CONTEXT)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def diff_cells(before: Document, after: Document, context: int) -> str:
    """Hunks for a person to read, each headed by the place in `before` at which it starts."""
    old, new = _texts(before), _texts(after)
    hunks = (_hunks(label, old.get(label, ""), new.get(label, ""), context) for label in old | new)
    return "".join(f"{line}\n" for hunk in hunks for line in hunk)


def _texts(document: Document) -> dict[str, str]:
    """The stretches within which lines are counted, by what a hunk's header calls them."""
    if suffix_of(document.path) == ".ipynb":
        return {f"cell {cell.number}, ": cell.source for cell in document.cells}
    return {"": with_lf(document.data.decode(text_encoding(document.path, document.data)))}


def _hunks(label: str, before: str, after: str, context: int) -> Iterator[str]:
    if before == after:
        return
    old, new = ([line.removesuffix("\n") for line in split_lines(text)] for text in (before, after))
    yield from readable_hunks(label, 1, old, new, context)


def readable_hunks(
    label: str, first_line: int, old: list[str], new: list[str], context: int
) -> Iterator[str]:
    """`first_line` is the number of the first of the `old` lines."""
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        yield f"@@ {label}line {first_line + group[0][1]} @@"
        for change, old_start, old_end, new_start, new_end in group:
            yield from ((" " if change == "equal" else "-") + line for line in old[old_start:old_end])
            if change != "equal":
                yield from ("+" + line for line in new[new_start:new_end])


def _patch_name(name: str) -> str:
    """A file name as git spells it in a patch."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"'} | {code: f"\\{code:03o}" for code in range(32)}
    escaped = name.translate(escapes)
    if escaped != name:
        return f'"{escaped}"'
    return f"{name}\t" if " " in name else name
