"""Everything around the analysis: which files, which settings, and which findings are shown."""
