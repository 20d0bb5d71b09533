"""Masks that let Python 3.11 parse the f-strings of 3.12, whose fields may reuse the outer quote."""

import re
from collections.abc import Iterator

from leaklint.documents.masks import Mask
from leaklint.documents.tokens import TOKEN

_INNER_STRING = r""""[^"'\n]*"|'[^"'\n]*'"""
_FIELD = rf"""\{{(?:[^{{}}"'\n]+|{_INNER_STRING}|\{{[^{{}}\n]*\}})*+\}}"""
_PART = re.compile(rf"\{{\{{|\\[^{{]|(?P<field>{_FIELD})|.")
_OPENING = re.compile(r"""(?i:r?f|fr)(?!"{3}|'{3})(["'])""")


def fstring_masks(text: str) -> Iterator[Mask]:
    position = 0
    while token := TOKEN.search(text, position):
        position = token.end()
        if opening := _OPENING.match(token[0]):
            quote = opening[1]
            harmless = str.maketrans({quote: "'" if quote == '"' else '"', "\\": "/", "#": "/"})
            position = token.start() + opening.end()
            while (part := _PART.match(text, position)) and part[0] != quote:
                if part["field"]:
                    for inner in re.finditer(_INNER_STRING, part[0]):
                        start = position + inner.start()
                        yield Mask(start, position + inner.end(), inner[0].translate(harmless))
                position = part.end()
            position += 1
