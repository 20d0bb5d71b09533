"""Changes inside brackets that span lines, where commas and comments need care."""

from typing import Any

from leaklint.rewrites.rewrite import require

LONGEST_LINE = 100
_DEEPEST_TEXT = 2_000  # libcst recurses on long chains, and crashes on very long ones


def call_with_argument(call: str, argument: str) -> str:
    """The text of a call with one more argument, laid out like the last one."""
    import libcst

    require(len(call) < _DEEPEST_TEXT, "the call is too long to edit")
    tree = libcst.ensure_type(libcst.parse_expression(f"({call})"), libcst.Call)
    added = libcst.ensure_type(libcst.parse_expression(f"f({argument})"), libcst.Call).args[0]
    *earlier, last = tree.args
    gap = _gap_like(earlier[-1].comma.whitespace_after if earlier else tree.whitespace_before_args)  # type: ignore[union-attr]
    has_comma = isinstance(last.comma, libcst.Comma)
    closing = (
        last.comma.whitespace_after if isinstance(last.comma, libcst.Comma) else last.whitespace_after_arg
    )
    if isinstance(closing, libcst.ParenthesizedWhitespace) and closing.first_line.comment:
        # The comment stays on the line of the argument that it is about.
        indent = gap.last_line if isinstance(gap, libcst.ParenthesizedWhitespace) else closing.last_line
        gap, closing = closing.with_changes(last_line=indent), _gap_like(closing)
    last = last.with_changes(
        comma=libcst.Comma(whitespace_after=gap), whitespace_after_arg=libcst.SimpleWhitespace("")
    )
    if has_comma:
        added = added.with_changes(comma=libcst.Comma(whitespace_after=closing))
    else:
        added = added.with_changes(whitespace_after_arg=closing)
    return libcst.Module([]).code_for_node(tree.with_changes(args=[*earlier, last, added]))[1:-1]


def _gap_like(whitespace: Any) -> Any:
    """The same line break and indent without its comments, or one space."""
    import libcst

    if isinstance(whitespace, libcst.ParenthesizedWhitespace):
        return whitespace.with_changes(first_line=libcst.TrailingWhitespace(), empty_lines=())
    return libcst.SimpleWhitespace(" ")


def call_lines(head: str, arguments: list[str], indent: str) -> str:
    """`head(arguments)` on one line, or wrapped as formatters do where that is too long."""
    joined = ", ".join(arguments)
    if len(f"{indent}{head}({joined})") <= LONGEST_LINE:
        return f"{head}({joined})"
    unit = "\t" if "\t" in indent else "    "
    return f"{head}(\n{unit}{joined}\n)"
