package io.tensorflux.internal.optimize;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Divides a graph between a guest, which runs only some ops, and a back end that runs
 * them all. Each op gets the number of a stage. The guest has the odd stages, and the
 * stages run in order.
 * <p>
 * Handing tensors over costs a copy and a call, so a new stage starts only for an op that
 * the guest cannot run, or for a heavy op that it can. Any other op stays with the ops
 * that it reads.
 */
final class RegionPass {

	private final WorkingGraph graph;

	private final List<NodeDef> ops;

	private final Map<String, Integer> stages = new HashMap<>();

	private RegionPass(WorkingGraph graph) {
		this.graph = graph;
		this.ops = graph.inRunningOrder().stream().filter(op -> !graph.isSource(op)).toList();
	}

	/** Returns the regions in the order in which they run. */
	static List<GraphRegion> apply(WorkingGraph graph, Predicate<NodeDef> guestCanRun) {
		RegionPass pass = new RegionPass(graph);
		Set<String> runnable = pass.ops.stream().filter(guestCanRun).map(NodeDef::getName).collect(Collectors.toSet());
		pass.placeEarly(runnable);
		pass.postponeHostOps();
		if (pass.opsOf(0).stream().allMatch(op -> runnable.contains(op.getName()))
				&& (pass.stages.containsValue(1) || runnable.size() == pass.ops.size())) {
			pass.stages.replaceAll((name, stage) -> Math.max(1, stage));
		}
		List<Integer> used = pass.stages.values().stream().distinct().sorted().toList();
		if (used.size() == 1) {
			return List.of(new GraphRegion(graph, pass.ops, graph.arguments(), List.copyOf(graph.outputs),
					List.copyOf(graph.targets), isGuests(used.get(0))));
		}
		return used.stream().map(pass::region).toList();
	}

	private void placeEarly(Set<String> runnable) {
		for (NodeDef op : this.ops) {
			int earliest = op.getInputList()
				.stream()
				.mapToInt(input -> this.stages.getOrDefault(GraphBody.producer(input), 0))
				.max()
				.orElse(0);
			boolean forGuest = runnable.contains(op.getName()) && (isGuests(earliest) || isHeavy(op));
			this.stages.put(op.getName(), (forGuest == isGuests(earliest)) ? earliest : earliest + 1);
		}
	}

	/** A lookup counts as heavy, so that only one back end holds a large embedding. */
	private boolean isHeavy(NodeDef op) {
		return OpTrait.PRODUCT.matches(op) || FusedBounds.of(op).isPresent() || (op.getOp().equals("GatherV2")
				&& this.graph.constant(op.getInput(0)).map(FrozenValue::stored).isPresent());
	}

	/**
	 * Moves each of the host's ops to the last of its stages before a reader. A tensor
	 * list, for one, cannot leave the region that made it.
	 */
	private void postponeHostOps() {
		for (int i = this.ops.size() - 1; i >= 0; i--) {
			String name = this.ops.get(i).getName();
			int stage = stage(name);
			int firstRead = this.graph.readers(name).stream().mapToInt(this::stage).min().orElse(stage);
			if (!isGuests(stage)) {
				this.stages.put(name, isGuests(firstRead) ? firstRead - 1 : firstRead);
			}
		}
	}

	private GraphRegion region(int stage) {
		List<NodeDef> own = opsOf(stage);
		Set<String> names = GraphBody.byName(own).keySet();
		List<String> arguments = this.graph.arguments();
		List<String> inputs = own.stream()
			.flatMap(op -> GraphBody.dataInputs(op).stream())
			.filter(input -> arguments.contains(input)
					|| this.stages.getOrDefault(GraphBody.producer(input), stage) < stage)
			.distinct()
			.toList();
		List<String> readLater = Stream.concat(
				this.ops.stream().filter(op -> stage(op.getName()) > stage).flatMap(op -> op.getInputList().stream()),
				Stream.concat(this.graph.outputs.stream(), this.graph.targets.stream().map(target -> "^" + target)))
			.filter(input -> names.contains(GraphBody.producer(input)))
			.distinct()
			.toList();
		return new GraphRegion(this.graph, own, inputs,
				readLater.stream().filter(input -> !input.startsWith("^")).toList(),
				readLater.stream().filter(input -> input.startsWith("^")).map(GraphBody::producer).toList(),
				isGuests(stage));
	}

	private List<NodeDef> opsOf(int stage) {
		return this.ops.stream().filter(op -> stage(op.getName()) == stage).toList();
	}

	private int stage(String op) {
		return Objects.requireNonNull(this.stages.get(op));
	}

	private static boolean isGuests(int stage) {
		return stage % 2 == 1;
	}

}
