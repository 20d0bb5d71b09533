from reports.samples import report


def test_paths_start_at_the_repository_root(tmp_path, monkeypatch):
    (tmp_path / "repo" / "notebooks").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "repo")
    monkeypatch.chdir(tmp_path / "repo" / "notebooks")
    for root in ("repo", "link"):
        outcome = report(root=tmp_path / root)
        assert outcome.repository_path("a.ipynb") == "notebooks/a.ipynb"
        assert outcome.repository_path("../b.py") == "b.py"
        assert outcome.repository_path("../../c.py") == (tmp_path / "c.py").as_posix()
