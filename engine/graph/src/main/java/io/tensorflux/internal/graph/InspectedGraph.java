package io.tensorflux.internal.graph;

import java.util.ArrayList;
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

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.graph.InspectedNode.InspectedOutput;
import io.tensorflux.spi.OutlinedGraph;
import io.tensorflux.support.Shapes;

/** A program as users inspect it, with a function spelt out at each call. */
public final class InspectedGraph implements OutlinedGraph {

	private final Program program;

	final List<TensorSpec> outputs;

	private final BiFunction<Program, List<TensorSpec>, GraphFunction> host;

	private final Map<String, InspectedNode> nodes = new LinkedHashMap<>();

	/** The last argument turns an edited program and its outputs into a function. */
	public InspectedGraph(Program program, List<TensorSpec> outputs,
			BiFunction<Program, List<TensorSpec>, GraphFunction> host) {
		this.program = program;
		this.outputs = outputs;
		this.host = host;
		add(new InspectedNode.Frame(program.main(), "", null, "", new HashMap<>()), new HashSet<>());
	}

	@Override
	public List<GraphNode> operations() {
		return List.copyOf(this.nodes.values());
	}

	@Override
	public List<OutlinedOp> outline() {
		return Outline.of(this);
	}

	@Override
	public GraphNode operation(String name) {
		return find(name);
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
		derivation.run(find(operation));
		return this.host.apply(derivation.program(), List.of());
	}

	@Override
	public GraphFunction rewiring(String operation, int input, String tensor) {
		return this.host.apply(DerivedProgram.rewire(this.program, find(operation), input, tensor(tensor)),
				this.outputs);
	}

	@Override
	public GraphFunction rewiring(String operation, int input, Tensor value) {
		return this.host.apply(DerivedProgram.rewire(this.program, find(operation), input, value), this.outputs);
	}

	private void add(InspectedNode.Frame frame, Set<String> callers) {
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
						add(new InspectedNode.Frame(body,
								node.name() + "/" + (attribute.equals("f") ? "" : attribute + "/"), node,
								value.hasFunc() ? attribute : "", new HashMap<>()), callers);
						callers.remove(function);
					}
				}));
		}
		frame.body().nodes().forEach(definition -> frame.node(definition.getName()).registerAsConsumer());
	}

	private InspectedNode find(String name) {
		InspectedNode exact = this.nodes.get(name);
		if (exact != null) {
			return exact;
		}
		List<InspectedNode> endings = this.nodes.values()
			.stream()
			.filter(node -> node.name().endsWith("/" + name))
			.toList();
		if (endings.size() == 1) {
			return endings.get(0);
		}
		String last = name.substring(name.lastIndexOf('/') + 1).toLowerCase(Locale.ROOT);
		List<String> similar = this.nodes.keySet()
			.stream()
			.filter(known -> known.toLowerCase(Locale.ROOT).contains(last))
			.toList();
		throw endings.isEmpty()
				? new UnknownNameException("The graph has no operation '" + name + "'.",
						similar.isEmpty() ? this.nodes.keySet() : similar)
				: new UnknownNameException("Several operations end in '" + name + "'.",
						endings.stream().map(InspectedNode::name).toList());
	}

	private InspectedOutput tensor(String name) {
		Port port = name.matches(".*:\\d{1,9}") ? Port.parse(name) : new Port(name, 0);
		List<InspectedOutput> values = find(port.op()).values;
		if (port.index() >= values.size()) {
			throw new UnknownNameException("The graph has no tensor '" + name + "'.",
					values.stream().map(InspectedOutput::name).toList());
		}
		return values.get(port.index());
	}

}
