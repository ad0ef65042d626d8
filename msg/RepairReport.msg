# A remedy that was applied.
string claim
Setting[] settings
float64 at_s
