goal: ceil_div(n, d) rounds up, and rejects d <= 0, on each of 20 inputs
standing: executed
order: any  # a function has no memory, so its inputs may be tried in any order
given: {candidate: n // d if d > 0 else None}
permit: {candidate: any}
claims:
  ceil_div is right:
    sweep: {n: [0, 7, 12, 999999937], d: [-3, 0, 1, 2, 12]}
    check: >
      d <= 0 and answer == rejects or
      d > 0 and answer == returns and (quotient - 1) * d < n <= quotient * d
