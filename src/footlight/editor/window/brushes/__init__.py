"""The brushes in the viewport: their options, their cursors and the mouse."""
