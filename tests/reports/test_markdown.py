from markdown_it import MarkdownIt
from reports.samples import BROKEN_SCRIPT, DIFF, finding, place, report, scaler_leak

from leaklint.finding import Fix, Problem
from leaklint.reports import render


def test_a_finding_has_its_place_steps_and_rewrite():
    text = render("markdown", report(scaler_leak(), problems=[BROKEN_SCRIPT]))
    assert "### Warning: LL101 fit-before-split\n\n`churn.ipynb:41`, cell 3, line 2: `scaler` learns" in text
    assert "3. `X_test` is split off (`churn.ipynb:50`, cell 4, line 1)\n" in text
    assert f"```diff\n{DIFF}```" in text
    assert text.endswith("### Not checked\n\n- `old.py`, line 7: invalid syntax\n")


def test_the_users_text_is_not_markup():
    tags = "<img src=x> [a](b) **bold**"
    at = place(f'fit("""\n```\n{tags}""")', path=f"`{tags}.py")
    leak = finding(at, message=f"{tags} `{tags}` `", fix=Fix(True, f" ```\n+{tags}\n"))
    page = MarkdownIt().render(render("markdown", report(leak, problems=[Problem(f"{tags}`", tags)])))
    assert page.count("&lt;img src=x&gt; [a](b) **bold**") == 7
    assert "<img" not in page
