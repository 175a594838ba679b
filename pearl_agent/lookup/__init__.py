"""From a `Query` to a `Result`. Nothing here reads or writes English."""
