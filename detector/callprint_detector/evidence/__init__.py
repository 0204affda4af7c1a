"""One likelihood ratio for each pair of lines. `model.py` is the place to start reading."""
