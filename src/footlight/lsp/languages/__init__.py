"""The languages. Each scans its syntax leniently, and takes its words from its reader's tables."""
