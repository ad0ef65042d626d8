goal: The rover can drive forward, or why it will not
budget: 20 s
claims:
  drive takes commands: {gate: true, check: drives >= 1}
  moves:
    do: {speed: 0.15 m/s, for: 2 s, until: abs(push_force) > 15 N}
    check: behind - before(behind) >= 20 cm
    assumes:
      nothing in the way: clearance > 25 cm
      wheels turn: {after: nothing in the way, check: travel - before(travel) >= 20 cm}
      wheels grip:
        after: wheels turn
        check: behind - before(behind) >= 0.7 * (travel - before(travel))
