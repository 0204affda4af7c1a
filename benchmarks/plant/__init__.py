"""Scenario folders made from public logs, for the accuracy tables."""
