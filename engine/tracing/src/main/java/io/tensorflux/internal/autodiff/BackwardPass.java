package io.tensorflux.internal.autodiff;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;

import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * One backward walk, from some values to some sources. It asks a rule only for the
 * gradients that lead to a source.
 */
final class BackwardPass {

	private final GradientPaths dependencies = new GradientPaths();

	private final Map<Output<?>, List<Output<?>>> terms = new HashMap<>();

	private final Set<Output<?>> wanted;

	private final List<Output<?>> sources;

	private final Set<Output<?>> stops;

	private final Ops tf;

	/** The walk does not go past the values in {@code stops}. */
	BackwardPass(Ops tf, List<Output<?>> sources, Set<Output<?>> stops) {
		this.tf = tf;
		this.sources = sources;
		this.wanted = new HashSet<>(sources);
		this.stops = stops;
	}

	/** Returns the gradient of each source that is connected. */
	Map<Output<?>, Output<?>> run(List<Output<?>> ys, List<Output<?>> dys) {
		List<RecordedOp> order = inputsFirst(ys);
		order.stream()
			.flatMap(node -> node.outputs().stream())
			.filter(value -> leadsOn(value).findAny().isPresent())
			.forEachOrdered(this.wanted::add);
		IntStream.range(0, ys.size()).forEach(i -> add(ys.get(i), dys.get(i)));
		for (int i = order.size() - 1; i >= 0; i--) {
			differentiate(order.get(i));
		}
		Map<Output<?>, Output<?>> gradients = new HashMap<>();
		this.sources.stream().filter(this.terms::containsKey).forEach(source -> gradients.put(source, total(source)));
		return gradients;
	}

	private void differentiate(RecordedOp node) {
		Map<Integer, Output<?>> dys = new TreeMap<>();
		Set<Output<?>> needed = new HashSet<>();
		for (Output<?> output : node.outputs()) {
			List<Output<?>> inputs = this.terms.containsKey(output) ? leadsOn(output).toList() : List.of();
			if (!inputs.isEmpty()) {
				needed.addAll(inputs);
				dys.put(output.index(), total(output));
			}
		}
		if (!dys.isEmpty()) {
			BackwardStep step = new BackwardStep(this.tf, node, dys, needed, this.dependencies);
			GradientTable.apply(step).forEach((position, gradient) -> add(step.x(position), gradient));
		}
	}

	private Stream<Output<?>> leadsOn(Output<?> value) {
		return this.stops.contains(value) ? Stream.empty()
				: this.dependencies.of(value).stream().filter(this.wanted::contains);
	}

	private void add(Output<?> value, Output<?> gradient) {
		if (this.wanted.contains(value)) {
			this.terms.computeIfAbsent(value, key -> new ArrayList<>()).add(gradient);
		}
	}

	private Output<?> total(Output<?> value) {
		List<Output<?>> parts = Objects.requireNonNull(this.terms.get(value));
		Output<?> sum = (parts.size() == 1) ? parts.get(0) : sum(parts);
		Output<?> shaped = Recorder.of(this.tf).assume(this.tf, sum, BodyInput.contentShape(value));
		this.terms.put(value, new ArrayList<>(List.of(shaped)));
		return shaped;
	}

	private Output<?> sum(List<Output<?>> parts) {
		OpEmitter e = new OpEmitter(this.tf);
		List<SparseRows> sparse = parts.stream().flatMap(part -> SparseRows.of(part).stream()).toList();
		if (sparse.size() < parts.size()) {
			return e.start("AddN").list(parts).first();
		}
		return new SparseRows(e.concat(sparse.stream().map(SparseRows::indices).toList(), e.scalar(0)),
				e.concat(sparse.stream().map(SparseRows::values).toList(), e.scalar(0)))
			.toDense(e, RecordedOp.shapeOf(parts.get(0)));
	}

	/** Sorts without recursion, since an eager loop can leave a chain of any length. */
	private List<RecordedOp> inputsFirst(List<Output<?>> ys) {
		List<RecordedOp> order = new ArrayList<>();
		Map<RecordedOp, Boolean> finished = new HashMap<>();
		Deque<RecordedOp> stack = ys.stream().map(RecordedOp::of).collect(Collectors.toCollection(ArrayDeque::new));
		while (!stack.isEmpty()) {
			RecordedOp node = stack.element();
			if (finished.putIfAbsent(node, false) == null) {
				if (node.numOutputs() != 1 || !this.stops.contains(node.output(0))) {
					GradientPaths.candidates(node)
						.stream()
						.map(RecordedOp::of)
						.filter(input -> !finished.containsKey(input))
						.forEach(stack::push);
				}
			}
			else if (Boolean.FALSE.equals(finished.put(stack.pop(), true))) {
				order.add(node);
			}
		}
		return order;
	}

}
