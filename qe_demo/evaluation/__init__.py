"""Metrics, significance, and one report with several renderers."""
