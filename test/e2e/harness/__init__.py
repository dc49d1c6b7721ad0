"""Runs TOML suites of generated problems under lit."""
