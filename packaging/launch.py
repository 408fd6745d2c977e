"""Where both of the frozen build's programs start."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if Path(sys.executable).stem.endswith("-gui"):
        from tellwhy_gui.app import main
    else:
        from tellwhy.cli import main
    main()
