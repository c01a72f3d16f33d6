"""What the add-ons of a deployed stack look like in their clusters. It only reads."""
