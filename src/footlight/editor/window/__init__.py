"""The editor as a window. It holds no rules of its own: every change is one of the commands."""
