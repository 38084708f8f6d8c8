"""Jobs that run on game time: timers, tweens, tasks and subscriptions."""
