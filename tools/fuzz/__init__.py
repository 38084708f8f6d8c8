"""Coverage-guided fuzzing of the parsers, and of what uses their results."""
