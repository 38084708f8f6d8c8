"""The editor: undoable commands over a scene file, and in `window` a view of them."""
