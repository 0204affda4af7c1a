"""The checks of input. `Intake` runs them on every path, and `callprint check` reports them."""
