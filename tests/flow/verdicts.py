"""What a default run reports for a script."""

from leaklint.analysis import analyse
from leaklint.documents.reading import read_document


def reported_codes(source):
    analysis = analyse(read_document("train.py", source.encode()))
    assert not analysis.problems
    return [finding.code for finding in analysis.findings if finding.level != "note"]
