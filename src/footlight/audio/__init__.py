"""Sound: what plays by game time, and its mix for a device."""
