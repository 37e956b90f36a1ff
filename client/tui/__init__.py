"""The terminal client: a conversation with the server, which it knows only by the protocol.

`session` holds what is going on, `modes` are the things that labelog can ask or show, `commands`
are what follows a slash, `views` turn replies into lines, and `widgets` paint those lines.
"""
