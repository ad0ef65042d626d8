name: ceil-div
devices:
  checker:
    driver: sandbox
    script: try_candidate.py
    observe:
      answer: {choices: [returns, rejects]}
      quotient: {}
    act:
      candidate: {text: true, safe: "None"}
      n: {range: [0, 1000000000], safe: 0}
      d: {range: [-1000000000, 1000000000], safe: 1}
