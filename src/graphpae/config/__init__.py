"""Settings: their defaults, presets and overrides."""
