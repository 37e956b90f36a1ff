"""The chat-style Textual app."""
