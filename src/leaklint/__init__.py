"""Finds data leakage and unsound evaluation in Python notebooks and scripts."""
