"""Programs that maintain the repository. None is part of the package."""
