package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;

import io.tensorflux.internal.graph.Effect;

/**
 * The ops of a trace, of one of its branches or loops, or of an eager scope, in program
 * order.
 */
public final class RecordedBody {

	final Recorder recorder;

	final @Nullable RecordedBody parent;

	final List<RecordedOp> nodes = new ArrayList<>();

	final List<Output<?>> parameters = new ArrayList<>();

	/** Values from outside, and the placeholders that stand for them here. */
	final Map<Output<?>, Output<?>> captures = new LinkedHashMap<>();

	final List<Output<?>> results = new ArrayList<>();

	/** Ops outside that something in here must wait for. */
	final Set<RecordedOp> outerControls = new LinkedHashSet<>();

	/** In a gradient: the body being differentiated, and how its values get here. */
	@Nullable RecordedBody forward;

	UnaryOperator<Output<?>> fromForward = UnaryOperator.identity();

	final Map<Output<?>, Output<?>> forwardValues = new HashMap<>();

	private final List<RecordedOp> reads = new ArrayList<>();

	private @Nullable RecordedOp lastWrite;

	/** The strongest effect of its ops. */
	Effect effect = Effect.NONE;

	RecordedBody(Recorder recorder, @Nullable RecordedBody parent) {
		this.recorder = recorder;
		this.parent = parent;
	}

	/** Returns its ops and those of its nested bodies. */
	public Stream<RecordedOp> allNodes() {
		return this.nodes.stream()
			.flatMap(node -> Stream.concat(Stream.of(node),
					node.functions().values().stream().flatMap(RecordedBody::allNodes)));
	}

	public List<Output<?>> results() {
		return List.copyOf(this.results);
	}

	/**
	 * Orders an op after the stateful ones that it must follow, so that effects happen as
	 * the code reads.
	 */
	void sequence(RecordedOp node) {
		Effect own = node.effect();
		if (own == Effect.NONE) {
			return;
		}
		this.effect = (own.compareTo(this.effect) > 0) ? own : this.effect;
		if (this.lastWrite != null) {
			node.controls.add(this.lastWrite);
		}
		if (own == Effect.READS) {
			this.reads.add(node);
		}
		else {
			node.controls.addAll(this.reads);
			this.reads.clear();
			this.lastWrite = node;
		}
	}

	/**
	 * Returns the ops that end the chain of effects. Running them runs all the others.
	 */
	List<RecordedOp> lastEffects() {
		return Stream.concat(Stream.ofNullable(this.lastWrite), this.reads.stream()).toList();
	}

}
