"""A running chat with no screen: playback, commands, updates and scripts."""
