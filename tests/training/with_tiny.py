"""The command line, with the tests' own network beside the others."""

from pathlib import Path

from lipread.cli import main
from lipread.training import networks

networks.__path__.append(str(Path(__file__).with_name("networks")))

if __name__ == "__main__":
    main()
