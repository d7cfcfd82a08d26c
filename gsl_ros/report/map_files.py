"""GeoJSON (RFC 7946) and KML 2.2, from one list of features in longitude and latitude."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import shapely
from shapely.geometry import mapping
from shapely.geometry.polygon import orient

from gsl_ros.analysis import Analysis
from gsl_ros.arrays import Array
from gsl_ros.logs.geodesy import LocalFrame
from gsl_ros.report import style, thinning
from gsl_ros.report.equipment import Item
from gsl_ros.report.summary import Summary, points_to_a_source

_VERDICT = ("status", "reason", "source_probability", "detection_limit_g_s", "disclaimer")
_COLOURS = {"source": style.ESTIMATE, "region": style.ESTIMATE, "track": style.MEASURED}


def feature_collection(
    analysis: Analysis, summary: Summary, frame: LocalFrame, equipment: Sequence[Item] = ()
) -> dict[str, Any]:
    """The GeoJSON. `equipment` is in the summary's order. Without a plume, no place is marked."""
    estimate, features = analysis.estimate, []

    def to_degrees(points: Array) -> Array:
        return np.column_stack(frame.to_geographic(*points.T.tolist())[::-1]).round(8)

    def add(kind: str, name: str, shape: Any, /, **properties: Any) -> None:
        if shape.geom_type == "Polygon":
            shape = orient(shape)
        elif shape.geom_type == "MultiPolygon":
            shape = shapely.MultiPolygon([orient(part) for part in shape.geoms])
        geometry = mapping(shapely.transform(shape, to_degrees))
        properties |= {"kind": kind, "name": name}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})

    verdict = {name: summary[name] for name in _VERDICT}
    if points_to_a_source(estimate):
        rates = {name: value for name, value in summary.items() if name.startswith("rate_")}
        place = {"height_m": summary["position"][2], "radius_m": summary["radius_m"]}
        name = "Source" if estimate.status == "found" else "Unconfirmed source"
        add("source", name, shapely.Point(estimate.position[:2]), **verdict, **place, **rates)
        add("region", "90% region", shapely.Polygon(estimate.region()), radius_m=estimate.radius_m)
    x_min, x_max, y_min, y_max = estimate.area
    add("area", "Searched area", shapely.box(x_min, y_min, x_max, y_max), **verdict)
    if len(track := thinning.track(analysis.samples)):
        add("track", "Track", shapely.LineString(track))
    for number, rows in enumerate(thinning.fixed_sensors(analysis.samples), 1):
        add("sensor", f"S{number}", shapely.Point(analysis.samples["position"][rows[0], :2]))
    for item, ranking in zip(equipment, summary.get("equipment", ()), strict=True):
        add("equipment", item.name, item.footprint, **ranking)
    return {
        "type": "FeatureCollection",
        "name": summary["title"],
        "format_version": summary["format_version"],
        "features": features,
    }


def to_kml(collection: dict[str, Any]) -> bytes:
    """The same features as KML, on the ground."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    SubElement(document, "name").text = collection["name"]
    for kind in dict.fromkeys(feature["properties"]["kind"] for feature in collection["features"]):
        look = SubElement(document, "Style", id=kind)
        colour = bytes.fromhex(_COLOURS.get(kind, "#ffffff")[1:])[::-1].hex()  # blue, green, red
        line = SubElement(look, "LineStyle")
        SubElement(line, "color").text = f"ff{colour}"
        SubElement(line, "width").text = "2"
        opacity = "00" if kind == "area" else "55"
        SubElement(SubElement(look, "PolyStyle"), "color").text = opacity + colour
    for feature in collection["features"]:
        properties = dict(feature["properties"])
        placemark = SubElement(document, "Placemark")
        SubElement(placemark, "name").text = properties.pop("name")
        SubElement(placemark, "styleUrl").text = f"#{properties['kind']}"
        data = SubElement(placemark, "ExtendedData")
        for name, value in properties.items():
            SubElement(SubElement(data, "Data", name=name), "value").text = str(value)
        _add_geometry(placemark, feature["geometry"]["type"], feature["geometry"]["coordinates"])
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)


def _add_geometry(parent: Element, kind: str, coordinates: Any) -> None:
    element = SubElement(parent, "MultiGeometry" if kind == "MultiPolygon" else kind)
    if kind == "MultiPolygon":
        for polygon in coordinates:
            _add_geometry(element, "Polygon", polygon)
    elif kind == "Polygon":
        for hole, ring in enumerate(coordinates):
            boundary = SubElement(element, "innerBoundaryIs" if hole else "outerBoundaryIs")
            _add_geometry(boundary, "LinearRing", ring)
    else:
        points = [coordinates] if kind == "Point" else coordinates
        SubElement(element, "coordinates").text = " ".join(f"{x:.8f},{y:.8f}" for x, y in points)
