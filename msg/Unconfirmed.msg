# A control that is not confirmed to be at its safe value.
string control
string reason
bool held_back  # its safe value was not sent, because that could break an interlock
