"""Numbers, tokens, sentences and word lists."""
