"""Runs tasks in warm local processes, or on Ray."""
