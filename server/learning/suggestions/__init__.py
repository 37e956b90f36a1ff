"""An outside model's labels, trusted as far as the answers bear them out."""
