"""The abstract interpreter: runs a program on descriptions of its values. It knows no rule."""
