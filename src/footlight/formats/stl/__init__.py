"""STL models, as text or binary."""
