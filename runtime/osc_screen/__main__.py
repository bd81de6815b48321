"""Lets `python -m osc_screen` stand for the osc-screen command."""

from osc_screen.cli.screen import main

main(prog_name="osc-screen")
