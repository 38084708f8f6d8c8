"""Turning a project into a folder that runs where there is no Python."""
