"""The commands. They parse options, call the library and print."""
