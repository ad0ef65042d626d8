# One way to read one quantity.
string device
string quantity
string unit
string[] choices           # empty for a number; "<any text>" for text
float64 accuracy_relative  # fraction of the reading
float64 accuracy_absolute  # in `unit`
Setting[] via              # must be in force during the read
string standing
bool setpoint              # reads a setting back, so it shows nothing about its effect
bool relative              # a change since a mark, so it needs a `do` or a watch
float64 price_s
bool priced                # price_s was declared or measured, not guessed from the link
float64 keeps_s            # how long a reading serves later runs on the same subject
string role                # what its quantity is in the system, for patterns
string group               # the part of the system that it has that role in
string fed_by              # the quantity one stage upstream
string definition          # a digest of the rig's keys that say how it is read
