"""Tables of the methods that a config can name. They import no NumPy, so planning stays quick."""
