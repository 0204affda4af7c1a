"""The zone in which dates are shown to people. Messages and exports stay in UTC."""

from datetime import UTC, date, datetime, tzinfo

from callprint_ingest.parsing.zones import zone_named

_zone: tzinfo = UTC


def show_dates_in(name: str) -> None:
    """Choose the zone for this process. Every command does, from the setting `zone`."""
    global _zone
    _zone = zone_named(name)


def local(moment: datetime) -> datetime:
    """Convert a moment to the operator's zone."""
    return moment.astimezone(_zone)


def local_date(when: date) -> date:
    """Return the day on which a moment falls for the operator. A plain date stays as it is."""
    return local(when).date() if isinstance(when, datetime) else when
