"""How much labelog takes in. Past a limit it refuses at once, before memory runs out."""

MEGABYTE = 1024 * 1024

TEXT_CHARACTERS = 1_000_000
ROW_CHARACTERS = 8 * MEGABYTE
"""One row of a file, or one JSON value."""
REQUEST_BYTES = 64 * MEGABYTE
NESTING = 32
COLUMNS = 20_000
UNPACKED_BYTES = 4096 * MEGABYTE
UNPACKED_WHOLE_BYTES = 256 * MEGABYTE
"""For the formats that can't be streamed: workbooks and `.npz`."""
WORKBOOK_CELLS = 20_000_000
YAML_BYTES = 32 * MEGABYTE
LABELS = 5_000
LABEL_CHARACTERS = 200
IMAGE_PIXELS = 64_000_000
