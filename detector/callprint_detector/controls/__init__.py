"""Established lines as the yardstick for new ones: who they are, how they rank, when they renew."""
