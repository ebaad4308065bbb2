"""Arithmetic on plain arrays, which knows no table or model."""
