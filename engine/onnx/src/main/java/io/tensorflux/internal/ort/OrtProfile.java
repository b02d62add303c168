package io.tensorflux.internal.ort;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.tensorflow.proto.DeviceStepStats;
import org.tensorflow.proto.NodeExecStats;
import org.tensorflow.proto.StepStats;

/**
 * Reads ONNX Runtime's profile, a Chrome trace with one event on each line, into
 * TensorFlow's form.
 */
final class OrtProfile {

	private static final Pattern OP = Pattern.compile(
			"\"dur\" *: *(\\d+), *\"ts\" *: *(\\d+).*?\"name\" *: *\"(.*?)_kernel_time\".*\"op_name\" *: *\"(\\w+)\"");

	private OrtProfile() {
	}

	/**
	 * Returns the ops of the last of the runs. An event for a whole run follows its ops.
	 */
	static StepStats lastRun(List<String> events) {
		List<NodeExecStats> finished = List.of();
		List<NodeExecStats> running = new ArrayList<>();
		for (String event : events) {
			Matcher op = OP.matcher(event);
			if (op.find()) {
				running.add(NodeExecStats.newBuilder()
					.setNodeName(op.group(3))
					.setTimelineLabel(op.group(3) + " = " + op.group(4) + "()")
					.setAllStartNanos(TimeUnit.MICROSECONDS.toNanos(Long.parseLong(op.group(2))))
					.setAllEndRelNanos(TimeUnit.MICROSECONDS.toNanos(Long.parseLong(op.group(1))))
					.build());
			}
			else if (event.contains("\"model_run\"")) {
				finished = running;
				running = new ArrayList<>();
			}
		}
		return StepStats.newBuilder()
			.addDevStats(DeviceStepStats.newBuilder().setDevice("ONNX Runtime").addAllNodeStats(finished))
			.build();
	}

}
