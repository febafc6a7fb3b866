"""The parts of a pipeline. Nothing here knows of Hydra or MLflow."""
