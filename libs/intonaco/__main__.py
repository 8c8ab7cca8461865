from intonaco.cli import main

main(prog_name="intonaco")
