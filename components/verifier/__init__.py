"""TaTToo's verifier: its tools, its format, its training data and its rewards."""
