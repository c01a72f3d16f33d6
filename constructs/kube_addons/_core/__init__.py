"""What every add-on shares. It imports no add-on."""
