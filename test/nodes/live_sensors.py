"""Sensors on the live topics, best effort as on a vehicle, with stamps that outrun real time."""

from geometry_msgs.msg import PointStamped, PoseStamped, Vector3Stamped

from gsl_ros.nodes import qos
from gsl_ros.nodes.conversions import to_header, to_point, to_pose_stamped, to_vector

SITE = {"area": [0, 40, 0, 40], "altitude": 2, "unit": "mg/m3", "gas_field": "point.x"}
EPOCH_S = 1000.0


class Sensors:
    def __init__(self, graph, gas=PointStamped, wind=Vector3Stamped):
        self.graph, self._known = graph, set()
        self.gas, self.pose, self.wind = [
            graph.node.create_publisher(kind, topic, qos.SENSOR)
            for kind, topic in ((gas, "gas"), (PoseStamped, "pose"), (wind, "wind"))
        ]

    def connect(self, pose_subscribers=1):
        """Wait for subscribers that were not there at the last call: a killed one lingers."""
        for topic, count in (("gas", 1), ("pose", pose_subscribers), ("wind", 1)):
            self.graph.wait(lambda topic=topic, count=count: len(self._new(topic)) >= count)
            self._known |= self._new(topic)
        self.graph.spin(0.3)

    def reconnect(self, ingest_reports, old_search):
        """After a kill, Fast DDS sends to the dead process's shared memory for a few seconds."""
        self.connect()
        wind = Vector3Stamped(header=to_header(EPOCH_S, "map"), vector=to_vector(2, 0, 0))
        probe = self.graph.node.create_timer(0.1, lambda: self.wind.publish(wind))
        self.graph.wait(
            lambda: (
                (r := ingest_reports[-1])["search"] != old_search
                and r["ages_s"]["wind"] is not None
            )
        )
        probe.cancel()

    def _new(self, topic):
        subscribers = self.graph.node.get_subscriptions_info_by_topic(topic)
        return {bytes(subscriber.endpoint_gid) for subscriber in subscribers} - self._known

    def send_pose(self, time_s, position, frame="map"):
        self.pose.publish(to_pose_stamped(to_header(EPOCH_S + time_s, frame), position))

    def send_gas(self, time_s, concentration):
        header = to_header(EPOCH_S + time_s, "")
        self.gas.publish(PointStamped(header=header, point=to_point((concentration, 0, 0))))

    def send(self, time_s, position, concentration, wind=(2, 0)):
        header = to_header(EPOCH_S + time_s, "map")
        self.wind.publish(Vector3Stamped(header=header, vector=to_vector(*wind, 0)))
        self.send_pose(time_s, position)
        self.send_gas(time_s, concentration)
        self.graph.spin(0.002)

    def send_ramp(self, start_s, count):
        """`count` readings at 10 Hz, each equal to its time, and the poses that release them."""
        for step in range(count):
            time_s = start_s + step / 10
            self.send(time_s, (time_s % 40, 5, 2), time_s)
        for step in range(count, count + 6):
            self.send_pose(start_s + step / 10, (0, 5, 2))
