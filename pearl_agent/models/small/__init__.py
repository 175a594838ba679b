"""The small models that look at every frame and listen to every sound, with no torch on a CPU."""
