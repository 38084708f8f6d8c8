"""Text, pictures, panels and buttons, drawn over the scene."""
