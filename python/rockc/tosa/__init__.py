"""Writes TOSA text. A call emits an op and returns its value; one that would change nothing emits nothing."""
