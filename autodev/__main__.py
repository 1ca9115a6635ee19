from autodev.cli import main

main(prog_name="autodev")
