package io.tensorflux.internal.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.graph.InspectedNode.Frame;
import io.tensorflux.internal.graph.InspectedNode.InspectedOutput;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.spi.OutlinedGraph;
import io.tensorflux.spi.OutlinedGraph.OutlinedOp;

/** A program as users inspect it, with a function spelt out at each call. */
public final class InspectedGraph implements OutlinedGraph {

	/** These compute nothing, so an outline leaves them out. */
	private static final Set<String> PLUMBING = Set.of("Const", "NoOp", "Identity", "ReadVariableOp");

	private final Program program;

	private final List<TensorSpec> outputs;

	private final Frame main;

	private final BiFunction<Program, List<TensorSpec>, GraphFunction> host;

	private final Map<String, InspectedNode> nodes = new LinkedHashMap<>();

	/** The last argument turns an edited program and its outputs into a function. */
	public InspectedGraph(Program program, List<TensorSpec> outputs,
			BiFunction<Program, List<TensorSpec>, GraphFunction> host) {
		this.program = program;
		this.outputs = outputs;
		this.host = host;
		this.main = new Frame(program.main(), "", null, "", new HashMap<>());
		add(this.main, new HashSet<>());
	}

	@Override
	public List<GraphNode> operations() {
		return List.copyOf(this.nodes.values());
	}

	@Override
	public List<OutlinedOp> outline() {
		List<OutlinedOp> shown = new ArrayList<>();
		this.nodes.values().stream().filter(InspectedGraph::isShown).forEach(node -> {
			String result = node.values.isEmpty() ? ""
					: Shapes.text(node.values.get(0).dataType(), node.values.get(0).shape());
			shown.add(new OutlinedOp(node.name(), node.type(), result, shown(node.sources())));
		});
		for (int i = 0; i < this.outputs.size(); i++) {
			TensorSpec output = this.outputs.get(i);
			// Only a dataset has no element type.
			String result = (output.type() != null) ? Shapes.text(output.type().dataType(), output.shape()) : "dataset";
			shown.add(new OutlinedOp(":" + output.name(), "Output", result, shown(result(this.main, i))));
		}
		return shown;
	}

	@Override
	public GraphFunction returning(String... tensors) {
		DerivedProgram derivation = new DerivedProgram(this.program, false);
		List<TensorSpec> specs = new ArrayList<>();
		for (String name : new LinkedHashSet<>(List.of(tensors))) {
			InspectedOutput value = tensor(name);
			DType type = DType.find(value.dataType())
				.orElseThrow(() -> new InvalidInputException(
						"'%s' is a %s, which cannot leave TensorFlow.".formatted(name, Shapes.text(value.dataType())),
						"Return numbers, booleans or strings."));
			derivation.fetch(value);
			specs.add(new TensorSpec(name, type, value.shape()));
		}
		return this.host.apply(derivation.program(), specs);
	}

	@Override
	public GraphFunction running(String operation) {
		DerivedProgram derivation = new DerivedProgram(this.program, false);
		derivation.run(operation(operation));
		return this.host.apply(derivation.program(), List.of());
	}

	@Override
	public GraphFunction rewiring(String operation, int input, String tensor) {
		return this.host.apply(
				new DerivedProgram(this.program, true).rewire(operation(operation), input, tensor(tensor)),
				this.outputs);
	}

	@Override
	public GraphFunction rewiring(String operation, int input, Tensor value) {
		return this.host.apply(new DerivedProgram(this.program, true).rewire(operation(operation), input, value),
				this.outputs);
	}

	private void add(Frame frame, Set<String> callers) {
		for (NodeDef definition : frame.body().nodes()) {
			String name = frame.prefix() + definition.getName();
			while (this.nodes.containsKey(name)) {
				name += "_";
			}
			InspectedNode node = new InspectedNode(name, definition, frame);
			this.nodes.put(name, node);
			frame.nodes().put(definition.getName(), node);
			new TreeMap<>(definition.getAttrMap())
				.forEach((attribute, value) -> Attrs.functions(value).forEach(function -> {
					GraphBody body = this.program.library().get(function);
					if (body != null && callers.add(function)) {
						String prefix = node.name() + "/" + (attribute.equals("f") ? "" : attribute + "/");
						node.called = new Frame(body, prefix, node, value.hasFunc() ? attribute : "", new HashMap<>());
						add(node.called, callers);
						callers.remove(function);
					}
				}));
		}
		frame.body().nodes().forEach(definition -> frame.node(definition.getName()).registerAsConsumer());
	}

	@Override
	public InspectedNode operation(String name) {
		InspectedNode exact = this.nodes.get(name);
		if (exact != null) {
			return exact;
		}
		List<String> endings = this.nodes.keySet().stream().filter(known -> known.endsWith("/" + name)).toList();
		if (endings.size() == 1) {
			return operation(endings.get(0));
		}
		if (!endings.isEmpty()) {
			throw new UnknownNameException("Several operations end in '" + name + "'.", endings);
		}
		String last = name.substring(name.lastIndexOf('/') + 1).toLowerCase(Locale.ROOT);
		Set<String> all = this.nodes.keySet();
		List<String> similar = all.stream().filter(known -> known.toLowerCase(Locale.ROOT).contains(last)).toList();
		throw new UnknownNameException("The graph has no operation '" + name + "'.", similar.isEmpty() ? all : similar);
	}

	private InspectedOutput tensor(String name) {
		Port port = name.matches(".*:\\d{1,9}") ? Port.parse(name) : new Port(name, 0);
		List<InspectedOutput> values = operation(port.op()).values;
		if (port.index() >= values.size()) {
			throw new UnknownNameException("The graph has no tensor '" + name + "'.",
					values.stream().map(InspectedOutput::name).toList());
		}
		return values.get(port.index());
	}

	private static boolean isShown(InspectedNode node) {
		if (node.frame.body().inputs().contains(node.nodeDef().getName())) {
			return node.frame.caller() == null && node.values.get(0).dataType() != DataType.DT_RESOURCE;
		}
		return !PLUMBING.contains(node.type()) && !OpTrait.CALL.includes(node.type())
				&& !OpTrait.HOLDS_STATE.includes(node.type());
	}

	private static List<InspectedOutput> result(Frame frame, int index) {
		return frame.body().outputs().stream().skip(index).limit(1).map(frame::value).toList();
	}

	/** Follows values back to the nearest ops that are shown. */
	private static Set<String> shown(List<InspectedOutput> values) {
		Set<String> found = new LinkedHashSet<>();
		Deque<InspectedOutput> pending = new ArrayDeque<>(values);
		while (!pending.isEmpty()) {
			InspectedOutput value = pending.pop();
			InspectedNode node = value.operation();
			InspectedNode caller = node.frame.caller();
			int argument = node.frame.body().inputs().indexOf(node.nodeDef().getName());
			if (isShown(node)) {
				found.add(node.name());
			}
			else if (caller != null && argument >= 0 && OpTrait.CALL.includes(caller.type())) {
				caller.sources().stream().skip(argument).limit(1).forEach(pending::add);
			}
			else if (caller != null && argument >= 0) {
				found.add(caller.name());
			}
			else {
				pending.addAll((node.called != null) ? result(node.called, value.index()) : node.sources());
			}
		}
		return found;
	}

}
