"""With this folder on PYTHONPATH, a process also finds the kinds in `kinds/`."""

from pathlib import Path

import workers.kinds

workers.kinds.__path__.append(str(Path(__file__).with_name("kinds")))
