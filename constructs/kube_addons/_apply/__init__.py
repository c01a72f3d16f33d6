"""One object, one resource: its address, its order, its waits, its removal, and the guards of its cluster."""
