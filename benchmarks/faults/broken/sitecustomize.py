"""On the path of a campaign's processes, it breaks each as the campaign's own is broken."""

import os

from faults.breakages import BREAKAGES, VARIABLE

BREAKAGES[os.environ[VARIABLE]].apply().start()
