# A check over controls that must hold after every command.
string name
string check
