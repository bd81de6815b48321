"""A whole run of the osc-screen command, from input files to an output."""
