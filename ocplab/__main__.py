from ocplab.cli import main

main(prog_name="ocplab")
