"""Worker processes: long work runs in one, and can be watched, paused and cancelled."""
