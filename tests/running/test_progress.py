import io

import pytest

from leaklint.running.progress import progress


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (False, 0, False), (True, 1e9, False)]
)
def test_the_bar_needs_a_terminal_and_a_long_run(monkeypatch, terminal, delay, shown):
    monkeypatch.setattr("leaklint.running.progress.SECONDS_BEFORE_SHOWING", delay)
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    with progress(3, stream) as advance:
        for _ in range(3):
            advance()
    assert "1/3" in stream.getvalue() if shown else not stream.getvalue()
