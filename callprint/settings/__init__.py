"""Every setting, and where its value comes from."""

from callprint.settings.sources import Settings

__all__ = ["Settings"]
