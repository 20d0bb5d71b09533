"""Moves steps below the split that they stand above."""
