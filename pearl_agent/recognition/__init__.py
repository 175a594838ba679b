"""From nameless facts to names: who is seen when, and which move is made."""
