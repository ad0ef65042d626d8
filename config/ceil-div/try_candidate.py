"""Evaluates one candidate for ceil_div on one input. The task judges the answer."""

import json
import sys

given = json.loads(sys.argv[1])
n, d = given["n"], given["d"]
try:
    quotient = eval(given["candidate"], {"n": n, "d": d})
except ZeroDivisionError:
    quotient = None
answer = "rejects" if quotient is None else "returns"
print(json.dumps({"answer": answer, "quotient": quotient, "note": f"ceil_div({n}, {d})"}))
