"""The language server: checks, completion and navigation for every text format."""
