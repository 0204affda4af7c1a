"""Runs what deploy/ holds, as far as that can be done with no container engine."""
