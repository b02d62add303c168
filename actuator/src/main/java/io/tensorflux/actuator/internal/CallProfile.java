package io.tensorflux.actuator.internal;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.tensorflow.proto.NodeExecStats;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.SavedSignature;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/** Times each op of one call. The result also opens as a Chrome trace. */
final class CallProfile {

	private static final Duration TIMEOUT = Duration.ofMinutes(1);

	private static final Pattern OP_TYPE = Pattern.compile("= (\\w+)\\(");

	private CallProfile() {
	}

	static ObjectNode of(ServedFunction served) {
		GraphFunction called = served.function();
		if (!(called instanceof ManagedFunction function)
				|| (called instanceof TracedFunction traced && !traced.isDeclared())) {
			throw new InvalidInputException(
					"The " + called + " is not profiled: it has no graph, or does not declare its inputs.",
					"Declare them with @TfInput.");
		}
		Tensors inputs = served.exampleInputs()
			.orElseGet(() -> MadeUpInputs.of(function.signature().inputs(), function.opTypes()));
		if (function.stateWriter(inputs).isPresent()) {
			throw new InvalidInputException("The " + called + " is not profiled: a call could change its state.",
					"Profile one that changes none.");
		}
		if (function instanceof SavedSignature && served.exampleInputs().isEmpty()) {
			throw new InvalidInputException(
					"The " + function + " rejects made-up inputs, so there is nothing to call it with.",
					"Add samples under assets.extra.");
		}
		// The first profiled call pays for setting up the profiler, so it is discarded.
		function.profile(inputs, TIMEOUT);
		List<Timed> ops = function.profile(inputs, TIMEOUT)
			.getDevStatsList()
			.stream()
			.flatMap(device -> device.getNodeStatsList().stream().map(op -> new Timed(device.getDevice(), op)))
			.toList();
		long start = ops.stream().mapToLong(timed -> timed.op.getAllStartNanos()).min().orElse(0);
		long end = ops.stream()
			.mapToLong(timed -> timed.op.getAllStartNanos() + timed.op.getAllEndRelNanos())
			.max()
			.orElse(0);
		List<Integer> threads = ops.stream().map(timed -> timed.op.getThreadId()).distinct().toList();
		return object("version", function.id().version(), "signature", function.name(), "micros", (end - start) / 1e3,
				"operations",
				ops.stream()
					.sorted(Comparator.comparingDouble(Timed::micros).reversed())
					.map(timed -> object("name", timed.op.getNodeName(), "type", timed.type(), "device", timed.device,
							"micros", timed.micros()))
					.toList(),
				"traceEvents",
				ops.stream()
					.map(timed -> object("name", timed.type(), "cat", "op", "ph", "X", "ts",
							(timed.op.getAllStartNanos() - start) / 1e3, "dur", timed.micros(), "pid", 1, "tid",
							threads.indexOf(timed.op.getThreadId()), "args", Map.of("name", timed.op.getNodeName())))
					.toList());
	}

	private record Timed(String device, NodeExecStats op) {

		double micros() {
			return this.op.getAllEndRelNanos() / 1e3;
		}

		String type() {
			Matcher label = OP_TYPE.matcher(this.op.getTimelineLabel());
			return label.find() ? label.group(1) : this.op.getNodeName();
		}

	}

}
