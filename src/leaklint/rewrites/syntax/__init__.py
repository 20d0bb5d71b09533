"""Reads and edits Python without knowing any rule."""
