"""Templates: the prompt, the parser and the training target of an output format."""
