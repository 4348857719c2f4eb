"""The strategist loop: the same as `voirdire rounds`. See docs/rounds.md."""

import sys

from voirdire.cli.main import main

if __name__ == "__main__":
    main(["rounds", *sys.argv[1:]], prog_name="voirdire")
