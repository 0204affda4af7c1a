"""`callprint check`: what files hold, and whether the detector can alert on them."""
