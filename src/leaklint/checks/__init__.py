"""The rules: short queries on a workflow."""
