"""The Python language: statements, expressions, calls and containers."""
