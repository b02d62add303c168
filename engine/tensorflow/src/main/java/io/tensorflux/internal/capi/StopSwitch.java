package io.tensorflux.internal.capi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.google.protobuf.TextFormat;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;
import io.tensorflux.internal.graph.Port;

/**
 * Stops one running call of a session, and leaves its other calls alone.
 * <p>
 * The C API offers only a timeout that is fixed when a call starts, and closing the whole
 * session. But when any op of a call fails, TensorFlow stops the call's loops and waits.
 * So each call that loops or waits also runs a few ops of ours. They wait on a small
 * queue for a boolean, and assert it. The call sends itself true once its results exist,
 * and {@link #stop} sends false.
 * <p>
 * Each running call needs a queue to itself, which it picks by a slot number that is fed.
 * The number of slots also limits how many threads one model's loops hold.
 */
final class StopSwitch {

	/** The slot of a call that found none free. It runs without the switch. */
	static final int NO_SLOT = -1;

	/** What the names of all our ops start with. */
	static final String PREFIX = "tensorflux_stop";

	static final String SLOT_INPUT = PREFIX + "/slot";

	private static final String QUEUE = """
			node { name: 'queue_%1$s' op: 'FIFOQueueV2'
			  attr { key: 'component_types' value { list { type: DT_BOOL } } }
			  attr { key: 'shapes' value { list { shape {} } } }
			  attr { key: 'shared_name' value { s: 'tensorflux_stop_%1$s' } } }
			""";

	/**
	 * A call that was stopped or failed leaves booleans behind, so each call drains
	 * first.
	 */
	private static final String SHARED_OPS = """
			node { name: 'slot' op: 'Placeholder'
			  attr { key: 'dtype' value { type: DT_INT32 } } attr { key: 'shape' value { shape {} } } }
			node { name: 'zero' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
			  attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 0 } } } }
			node { name: 'true' op: 'Const' attr { key: 'dtype' value { type: DT_BOOL } }
			  attr { key: 'value' value { tensor { dtype: DT_BOOL bool_val: true } } } }
			node { name: 'false' op: 'LogicalNot' input: 'true' }
			node { name: 'has_slot' op: 'GreaterEqual' input: ['slot', 'zero']
			  attr { key: 'T' value { type: DT_INT32 } } }
			node { name: 'if_slot' op: 'Switch' input: ['slot', 'has_slot']
			  attr { key: 'T' value { type: DT_INT32 } } }
			node { name: 'queues' op: 'Pack' input: [%s]
			  attr { key: 'N' value { i: %s } } attr { key: 'T' value { type: DT_RESOURCE } } }
			node { name: 'queue' op: 'Gather' input: ['queues', 'if_slot:1']
			  attr { key: 'Tparams' value { type: DT_RESOURCE } } attr { key: 'Tindices' value { type: DT_INT32 } } }
			node { name: 'left_over' op: 'QueueSizeV2' input: 'queue' }
			node { name: 'drain' op: 'QueueDequeueManyV2' input: ['queue', 'left_over']
			  attr { key: 'component_types' value { list { type: DT_BOOL } } } }
			node { name: 'wait' op: 'QueueDequeueV2' input: ['queue', '^drain']
			  attr { key: 'component_types' value { list { type: DT_BOOL } } } }
			node { name: 'check' op: 'Assert' input: ['wait', 'wait']
			  attr { key: 'T' value { list { type: DT_BOOL } } } }
			node { name: 'stop' op: 'QueueEnqueueV2' input: ['queue', 'false']
			  attr { key: 'Tcomponents' value { list { type: DT_BOOL } } } }
			""";

	/**
	 * An op that reads one result. Each is a target of the call, so that TensorFlow keeps
	 * it and the switch stays armed until the result exists. Otherwise the switch would
	 * wait only for the last stateful op of the model's function, while a loop may run
	 * on.
	 */
	private static final String RESULT = """
			node { name: 'result_%1$s' op: 'Identity' input: 'fetch_%1$s' attr { key: 'T' value { type: %2$s } } }
			""";

	/** Unlike other ops, a ControlTrigger also runs after a branch that was not taken. */
	private static final String FINISH = """
			node { name: 'done' op: 'ControlTrigger' input: [%s] }
			node { name: 'finish' op: 'QueueEnqueueV2' input: ['queue', 'true', '^done', '^drain']
			  attr { key: 'Tcomponents' value { list { type: DT_BOOL } } } }
			""";

	private final NativeSession session;

	private final SessionCall stop;

	private int preparedCalls;

	/** Adds the ops that all the session's calls share. */
	StopSwitch(NativeSession session) {
		this.session = session;
		int slots = session.runtime.loopsPerSession;
		String queues = IntStream.range(0, slots).mapToObj(QUEUE::formatted).collect(Collectors.joining());
		String names = quoted(IntStream.range(0, slots).mapToObj(slot -> "queue_" + slot));
		session.extend(parse(queues + SHARED_OPS.formatted(names, slots)), PREFIX, Map.of());
		this.stop = session.prepare(List.of(SLOT_INPUT), List.of(), List.of(PREFIX + "/stop"),
				new GraphTraits(GraphKind.STRAIGHT, true, false));
	}

	/** Adds the ops for calls with those results, and returns their targets. */
	List<String> addFor(List<String> feeds, List<String> fetches, List<String> targets) {
		Map<String, String> existing = new HashMap<>(
				Map.of("queue", PREFIX + "/queue", "true", PREFIX + "/true", "^drain", PREFIX + "/drain"));
		StringBuilder ops = new StringBuilder();
		List<String> awaited = new ArrayList<>();
		for (int i = 0; i < fetches.size(); i++) {
			existing.put("fetch_" + i, fetches.get(i));
			ops.append(RESULT.formatted(i, this.session.typeOf(fetches.get(i)).name().replace("_REF", "")));
			awaited.add("^result_" + i);
			if (!feeds.contains(fetches.get(i))) {
				// TensorFlow inlines a stateful function only if an op waits for it.
				existing.put("^source_" + i, Port.parse(fetches.get(i)).op());
				awaited.add("^source_" + i);
			}
		}
		for (int i = 0; i < targets.size(); i++) {
			existing.put("^target_" + i, targets.get(i));
			awaited.add("^target_" + i);
		}
		String prefix = PREFIX + "_" + this.preparedCalls++;
		this.session.extend(parse(ops + FINISH.formatted(quoted(awaited.stream()))), prefix, existing);
		Stream<String> results = IntStream.range(0, fetches.size()).mapToObj(i -> prefix + "/result_" + i);
		return Stream.concat(Stream.of(PREFIX + "/check", prefix + "/finish"), results).toList();
	}

	/**
	 * Tells whether a failure is only the switch's own wait being cancelled. That can
	 * hide the cause if an op fails in a function that was not inlined.
	 */
	static boolean hidesCause(TfException failure) {
		return failure.code() == StatusCode.CANCELLED && failure.problem().contains(PREFIX + "/wait");
	}

	/** Tells whether an op is one of ours that works on the switch's queues. */
	static boolean usesQueue(NodeDef op) {
		return op.getName().startsWith(PREFIX) && op.getOp().contains("Queue");
	}

	/** Returns a free slot, or {@link #NO_SLOT}. */
	int tryTakeSlot() {
		return Objects.requireNonNullElse(this.session.freeSlots.poll(), NO_SLOT);
	}

	/** Waits for a free slot, or until the call must stop. */
	int takeSlot(Deadline deadline) {
		AtomicReference<@Nullable Integer> slot = new AtomicReference<>();
		deadline.await(() -> {
			slot.set(this.session.freeSlots.poll(Deadline.POLL_MILLIS, TimeUnit.MILLISECONDS));
			return slot.get() != null;
		});
		return Objects.requireNonNull(slot.get());
	}

	void releaseSlot(int slot) {
		if (slot != NO_SLOT) {
			this.session.freeSlots.add(slot);
		}
	}

	/**
	 * Makes the call in that slot fail. A call that has only just started may drain the
	 * signal from its queue, so repeat this until the call ends.
	 */
	void stop(int slot) {
		if (slot != NO_SLOT) {
			this.stop.callOnThisThread(List.of(Tensor.scalar(slot)));
		}
	}

	private static String quoted(Stream<String> names) {
		return names.map(name -> "'" + name + "'").collect(Collectors.joining(", "));
	}

	private static GraphDef parse(String ops) {
		try {
			GraphDef.Builder graph = TextFormat.parse(ops, GraphDef.class).toBuilder();
			// A result stays on its own device, so that it is not copied for nothing.
			graph.getNodeBuilderList()
				.stream()
				.filter(node -> !node.getOp().equals("Identity"))
				.forEach(node -> node.setDevice("/device:CPU:0"));
			return graph.build();
		}
		catch (TextFormat.ParseException malformed) {
			throw new IllegalStateException(malformed);
		}
	}

}
