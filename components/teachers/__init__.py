"""Teachers: each gives examples the traces that SFT trains on."""
