"""Generated episodes, and two judges of them that share no code with the solver.

`generator` draws a rig, a subject and a task. `person` performs the task as written, on a copy of
the subject. `verdict_judge` compares a report with that, and `log_judge` reads what the
instruments heard. Only the runners, `virtual` and `real`, import the product.
"""
