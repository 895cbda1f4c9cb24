import sys

from derive.cli.main import console

if __name__ == "__main__":
    sys.exit(console())
