"""The first node: gas, pose and wind in; numbered samples out."""

import time
from collections.abc import Callable

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Int64MultiArray
from std_srvs.srv import Trigger

from gsl_ros.flight.settings import FlightSettings
from gsl_ros.logs.journal import Journal
from gsl_ros.nodes import qos
from gsl_ros.nodes.base import ERROR, HEARTBEAT_S, OK, WARN, GslNode
from gsl_ros.nodes.clouds import samples_to_cloud
from gsl_ros.nodes.input_health import WatchedInput
from gsl_ros.nodes.inputs import Inbox
from gsl_ros.nodes.intake import Intake
from gsl_ros.nodes.lockstep import Arrivals
from gsl_ros.nodes.vehicle_mavros import watch_armed
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.sensing.messages import Row
from gsl_ros.sensing.samples import Samples
from gsl_ros.settings import Settings

BATCH_PERIOD_S = 0.25
MOST_SAMPLES_A_MESSAGE = 2000


class SensorIngest(GslNode):
    def __init__(self) -> None:
        super().__init__("sensor_ingest", Settings, InputSettings, FlightSettings)
        self._flight = self.group(FlightSettings)
        self.settings.unit_in_g_m3()  # refuse a missing unit before a journal is begun
        self._intake = intake = Intake(self.settings, self.inputs, self.run, self._open_journal())
        self._reported_search: int | None = None
        self._productive = time.monotonic()
        self._samples = self.create_publisher(PointCloud2, "gsl/samples", qos.SAMPLES)
        self._backfill = self.create_publisher(PointCloud2, "gsl/backfill", qos.STREAM)
        self.create_subscription(Int64MultiArray, "gsl/backfill_request", self._answer, qos.STREAM)
        self._arrivals = Arrivals(self, self._catch_up) if self.run.playback else None
        self._inbox = Inbox()
        self._inputs = {
            name: WatchedInput(self, name, self._taker(name), self._inbox)
            for name in ("gas", "pose", "wind", "fix")
        }
        if not self.run.playback:
            self.every(BATCH_PERIOD_S, self._batch)
            self.create_service(Trigger, "gsl/reset", self._reset)
        if self.run.vehicle == "mavros":
            watch_armed(self, self._flight, intake.frame.see_armed)
        if intake.journal and not self.run.playback:
            self.get_logger().info(f"journal {intake.journal.path}, from sample {intake.count}")
        self.every(HEARTBEAT_S, self._heartbeat)
        self._report()

    def close(self) -> None:
        self._inbox.deliver()
        self._publish(self._intake.take(complete=not self.run.playback))
        if self._intake.journal:
            self._intake.journal.close(ended=not self.run.run_id)  # else a respawn may go on

    def _open_journal(self) -> Journal | None:
        """A playback has one only in a folder that is named, and never resumes."""
        flight, playback = self._flight, self.run.playback
        if not flight.journal or (playback and "journal_dir" not in flight.model_fields_set):
            return None
        run = f"{self.get_namespace()}/{self.run.name}"
        return Journal.open(
            flight.journal_dir, run, self.settings, None if playback else flight.resume
        )

    def _taker(self, name: str) -> Callable[[Row], None]:
        add = getattr(self._intake, f"add_{name}")
        if (arrivals := self._arrivals) is None:
            return add

        def take(row: Row) -> None:
            add(row)
            arrivals.note(name, row[0])

        return take

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._inbox.deliver()
        self._intake.reset()
        self._report()
        response.success, response.message = True, "a new search has begun"
        return response

    def _batch(self) -> None:
        self._inbox.deliver()
        self._publish(self._intake.take())

    def _catch_up(self) -> None:
        self._publish(self._intake.take(complete=True))
        self._report()

    def _publish(self, samples: Samples) -> None:
        if self._intake.search != self._reported_search:
            self.get_logger().warning("the clock has gone back, so a new search begins")
            self._report()
        if len(samples):
            self._productive = time.monotonic()
        for first in range(0, len(samples), MOST_SAMPLES_A_MESSAGE):
            self._samples.publish(self._cloud(samples[first : first + MOST_SAMPLES_A_MESSAGE]))

    def _answer(self, request: Int64MultiArray) -> None:
        if len(request.data) == 2 and request.data[0] == self._intake.search:
            samples = self._intake.samples(request.data[1], MOST_SAMPLES_A_MESSAGE)
            self._backfill.publish(self._cloud(samples))

    def _cloud(self, samples: Samples) -> PointCloud2:
        return samples_to_cloud(samples, self.header(), self.run.name, self._intake.search)

    def _needed(self) -> list[str]:
        """The inputs that must keep coming."""
        if self.run.playback:
            return []
        windless = self.settings.wind is not None or self.settings.idealised
        return ["gas", "pose"] + ["wind"] * (not windless or self._inputs["wind"].age_s is not None)

    def _frame_fault(self) -> str:
        if self.settings.fence_coordinates == "latlon" and self._intake.frame.origin is None:
            return "waiting for a fix, to place the fence"
        return self._intake.frame.fault

    def _pairing_fault(self) -> str:
        """Readings and poses arrive, and yet no sample comes of them."""
        gas, pose = self._inputs["gas"], self._inputs["pose"]
        flowing = all(i.age_s is not None and not i.silent for i in (gas, pose))
        if self.run.playback or not (flowing and self._intake.frame.sampling):
            self._productive = time.monotonic()
        patience_s = self._flight.stale_sensor_s + self.settings.sensor_delay_s
        if time.monotonic() - self._productive < patience_s:
            return ""
        if abs(gas.stamp_s - pose.stamp_s) > self.inputs.max_pose_gap_s:
            return "gas and pose are stamped by different clocks; set stamps: arrival"
        return "every reading is being dropped; gsl/state/sensor_ingest counts the causes"

    def _report(self) -> None:
        intake, self._reported_search = self._intake, self._intake.search
        faults = [self._inputs[name].fault for name in ("gas", "pose", "wind")]
        faults += [self._frame_fault(), self._pairing_fault()]
        self.report(
            {
                "search": intake.search,
                "epoch": intake.epoch,
                "sample_count": intake.count,
                "counts": intake.counts,
                "sampling": intake.frame.sampling,
                "silent": [name for name in self._needed() if self._inputs[name].silent],
                "ages_s": {name: watched.age_s for name, watched in self._inputs.items()},
                "faults": [fault for fault in faults if fault],
                "origin": intake.frame.origin,
                "offset": intake.frame.offset,
                "journal": intake.journal and str(intake.journal.path),
                "journal_fault": intake.journal.fault if intake.journal else "",
                "mark": self._arrivals and self._arrivals.mark,
            }
        )

    def _heartbeat(self) -> None:
        self._inbox.deliver()
        self._report()
        needed, journal = self._needed(), self._intake.journal
        findings = {n: i.finding() for n, i in self._inputs.items() if n in needed or i.fault}
        frame, pairing = self._frame_fault(), self._pairing_fault()
        findings["frame"] = (WARN, frame) if frame else (OK, "known")
        counts = "".join(f"; {n} × {cause}" for cause, n in self._intake.counts.items())
        findings["samples"] = (ERROR, pairing) if pairing else (OK, f"{self._intake.count}{counts}")
        if journal:
            findings["journal"] = (
                (ERROR, journal.fault) if journal.fault else (OK, str(journal.path))
            )
        self.diagnose(findings)
