# One answer of ObserveMany. The fields are those of Observe's response.
Value value
float64 noise
string standing
uint8[] raw
string frame
string reason
bool expired
bool lost
string note
uint32 tokens
string doubt
Sighting[] passed_over
bool unbroken
