goal: This box can be moved
budget: 20 s
patterns: []  # a box that stays is the answer, and no fault to look into
params:
  most_force: 80 N
claims:
  box within reach: {gate: true, check: red_ahead >= 50 % and clearance <= 35 cm}
  # No look tells a loose box from a fixed one, and odometry counts slipping wheels. So push, and
  # measure from the wall behind the rover to the box ahead of it.
  box gives way:
    do: {speed: 0.15 m/s, for: 2.5 s, until: abs(push_force) > most_force}
    valid_if: clearance <= 22 cm
    check: behind + clearance - (before(behind) + before(clearance)) >= 10 cm
