from interlock.cli import main

main(prog_name="interlock")
