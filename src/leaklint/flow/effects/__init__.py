"""What library calls do, one function for each effect that rules/libraries may name."""
