"""The peak throughput of an array of multiply-accumulate cells, and that per watt."""

import json
import sys

given = json.loads(sys.argv[1])
operations_per_cycle = 2 * given["rows"] * given["columns"]
peak_tops = operations_per_cycle * given["clock"] / 1000
print(json.dumps({"peak": peak_tops, "efficiency": peak_tops / given["assumed_power"]}))
