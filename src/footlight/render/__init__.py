"""The front end: it runs pipelines, and culls, sorts and batches what they draw."""
