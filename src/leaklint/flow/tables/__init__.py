"""Frames and arrays: indexing, statistics, joins and windows."""
