"""From pixels to nameless facts: the subjects of a picture, their features, and motion."""
