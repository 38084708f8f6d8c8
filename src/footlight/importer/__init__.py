"""Turns a Doriax project into a Footlight one. `project.convert` is the way in."""
