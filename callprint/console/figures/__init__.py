"""Totals, tables and pictures that are worked out from cases, and their downloads."""
