# A failed assumption: suspected, or confirmed by its remedy.
string claim
string parent
bool confirmed
string reason
string meaning          # what its pattern says is wrong
Setting[] remedy
string remedy_withheld  # why the remedy was not tried
