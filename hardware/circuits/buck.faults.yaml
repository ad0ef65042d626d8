# Each replaces the line of buck.cir that starts with the same name.
shorted-input: Rbleed in 0 2
shorted-output: Rleak out 0 0.4
open-lead: Rlead terminal feed 1Meg
wrong-divider: Rtop reg fb 3.9k
poor-rejection: Bwanted wanted 0 V={2000 * (v(ref) - v(slow)) + 2 * (v(in) - 12)}
cracked-trace: Rtrace reg out 0.08
lossy-inductor: Rcoil winding reg 0.45
dry-capacitor: Resr plate 0 0.4
no-heatsink: Rthermal case air 110
dead-led: Rled out anode 1G
