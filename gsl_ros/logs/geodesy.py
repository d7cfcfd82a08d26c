"""Latitude and longitude (WGS 84) to local east-north metres, and back."""

from typing import Any

from pyproj import Proj


class LocalFrame:
    """An azimuthal equidistant map around an origin. Its methods take numbers or arrays.

    Within 5 km it is within a few millimetres of the tangent plane that autopilots use.
    """

    def __init__(self, latitude: float, longitude: float) -> None:
        self.origin = (float(latitude), float(longitude))
        self._map = Proj(proj="aeqd", lat_0=self.origin[0], lon_0=self.origin[1], ellps="WGS84")

    @classmethod
    def through(cls, latitude: float, longitude: float, x: float, y: float) -> "LocalFrame":
        """The frame in which this latitude and longitude lie at x, y."""
        frame = cls(latitude, longitude)
        for _ in range(3):  # north turns slightly as the origin moves
            east, north = frame.to_local(latitude, longitude)
            frame = cls(*frame.to_geographic(east - x, north - y))
        return frame

    def to_local(self, latitude: Any, longitude: Any) -> tuple[Any, Any]:
        """East and north of the origin, in m."""
        return self._map(longitude, latitude)

    def to_geographic(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Latitude and longitude, in degrees."""
        longitude, latitude = self._map(x, y, inverse=True)
        return latitude, longitude
