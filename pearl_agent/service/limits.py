"""How much the service takes on. docs/service.md lists the same."""

BODY_BYTES = 64 * 1024
UPLOAD_BYTES = 16 * 1024 * 1024
UPLOADS = 4
HEADER_BYTES = 16 * 1024
CONNECTIONS = 256
EVENT_CLIENTS = 64
UNSENT_EVENTS = 2048
QUESTIONS = 16
"""Being answered or waiting."""
ANSWERS_AT_ONCE = 2

HEADER_SECONDS = 10.0
BODY_SECONDS = 10.0
UPLOAD_SECONDS = 60.0
UNREAD_SECONDS = 30.0
"""For which a client may leave a reply unread."""
KEEP_ALIVE_SECONDS = 15.0
