"""The strategist loop: the same as `voirdire rounds`. See docs/rounds.md."""

from voirdire.rounds.command import rounds

if __name__ == "__main__":
    rounds()
