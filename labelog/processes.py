"""Child processes that Ctrl-C in the terminal does not reach, on every system."""

import subprocess
import sys
from typing import Any

if sys.platform == "win32":
    DETACHED: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
else:
    DETACHED: dict[str, Any] = {"start_new_session": True}
