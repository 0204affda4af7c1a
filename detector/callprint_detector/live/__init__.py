"""Between closings: weighing pairs by the last closing's model. Nothing here writes."""
