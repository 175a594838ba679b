"""From words to a `Query`, and from a `Result` to words."""
