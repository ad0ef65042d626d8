# For any field, once nothing more particular has found a cause.
patterns:
  cross-check:
    field: method
    when: {objective: true}
    uses:
      witness: {unit: subject}
    units:
      "{witness} sees it too":
        check: not claim(witness)
        means: "{subject} and {witness} disagree, so one of the two sensors is wrong"

  bisect a chain:
    field: method
    when: {shape: any}
    units:
      holds at {middle}:
        check: claim(middle)
        means: the fault lies at or ahead of {middle}
      "{subject} follows {previous}":
        check: claim(subject) or not claim(previous)
        means: the fault lies between {previous} and {subject}

  remove the load:
    field: method
    when: {shape: any, objective: true}
    uses:
      load: {control: true}
    units:
      holds with no load:
        given: {load: safe}
        check: claim(subject)
        means: the fault is there whatever the load

  sweep for the threshold:
    field: method
    when: {shape: any, objective: true}
    uses:
      load: {control: true}
    units:
      holds at lighter loads:
        sweep: {load: [0.2 * load, 0.4 * load, 0.6 * load, 0.8 * load]}
        check: claim(subject)
        means: it fails at a lighter load too; of those tried, first at the setting shown
