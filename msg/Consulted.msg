# One call to a language model. Nothing in it is evidence.
string purpose   # translate, order or expand
string data      # what the model was shown
string reply
uint32 tokens
float64 seconds
string problem   # why the reply, or a part of it, was not used
