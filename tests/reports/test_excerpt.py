from reports.samples import place

from leaklint.reports.excerpt import Line, excerpt


def test_a_place_over_several_lines_is_marked_without_the_indentation():
    assert excerpt(place("    X = fit(\n        X,\n    )  # all", "fit(\n        X,\n    )")) == [
        Line(2, "X = ", "fit(", ""),
        Line(3, "    ", "X,", ""),
        Line(4, "", ")", "  # all"),
    ]


def test_a_long_statement_keeps_its_ends_and_the_place():
    source = "\n".join(["steps = [", *(f"    step{number}," for number in range(2, 30)), "]"])
    lines = excerpt(place(source, "step15", line=1))
    assert [line.number for line in lines] == [1, None, 15, 16, 17, 18, None, 30]
    assert [line.marked for line in lines if line.marked] == ["step15"]


def test_a_huge_line_is_cut_around_the_place():
    [line] = excerpt(place(f"X = {'a + ' * 5000}fit(X){' + b' * 5000}", "fit(X)"))
    assert line.marked == "fit(X)"
    assert line.before.startswith("X = a + ")
    assert len(line.before + line.after) < 300
