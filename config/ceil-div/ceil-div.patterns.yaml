patterns:
  round up by adding the divisor less one:
    field: arithmetic
    when: {shape: any, if: quotient * d < n}
    uses:
      candidate: {control: true, words: true}
      n: {control: true}
      d: {control: true}
      quotient: {}
    needs: quotient
    candidate: {candidate: (n + d - 1) // d if d > 0 else None}
    units:
      leaves no remainder over: quotient * d >= n
