import ast
from pathlib import Path

import pytest

from leaklint.catalogue import RULES, RULES_FOLDER, page


def test_the_rules_and_the_pages_match():
    pages = sorted(path.name for path in RULES_FOLDER.glob("LL*.md"))
    assert pages == [f"{rule.code}-{rule.name}.md" for rule in RULES.values()]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_page_has_all_its_parts(rule):
    explained = page(rule.code)
    assert explained.markdown.startswith(f"# {rule.code} {rule.name}\n\n{explained.summary[:20]}")
    assert "\n## When it is reported\n" in explained.markdown
    assert "\n## When it stays silent\n" in explained.markdown
    assert 0 < len(explained.why) < 260, "reports quote this paragraph"
    assert explained.leaky != explained.train_only
    assert ast.parse(explained.leaky).body
    assert ast.parse(explained.train_only).body


def test_the_docs_link_every_page():
    overview = (Path(__file__).parents[1] / "docs" / "rules.md").read_text(encoding="utf-8")
    for rule in RULES.values():
        link = f"[{rule.code}](../rules/{rule.code}-{rule.name}.md)"
        assert f"| {link} | {rule.name} | {rule.family} | {page(rule.code).summary} |" in overview
