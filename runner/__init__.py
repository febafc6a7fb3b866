"""Hydra, checks, the pipeline, the stage store and MLflow. Knows nothing of tables."""
