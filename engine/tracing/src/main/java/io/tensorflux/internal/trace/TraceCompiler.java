package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.TraceException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.session.TraceResource;

/** Turns a finished trace into a {@link Program}. */
public final class TraceCompiler {

	private final Map<String, GraphBody> library = new HashMap<>();

	private final Map<String, String> lines = new HashMap<>();

	private final boolean xla;

	private TraceCompiler(boolean xla) {
		this.xla = xla;
	}

	/** The function takes the trace's parameters, then its resources. */
	public static Compiled compile(Tracer trace, boolean xla) {
		TraceCompiler compiler = new TraceCompiler(xla);
		compiler.library.putAll(trace.functions);
		List<RecordedOp> inputs = Stream.concat(trace.root.parameters.stream(), trace.resources().values().stream())
			.map(RecordedOp::of)
			.toList();
		GraphBody main = compiler.body(trace.root, inputs.stream().map(compiler::define).toList(), List.of(),
				xla ? Attrs.map("_XlaMustCompile", true, "_noinline", true) : Map.of());
		Program program = new Program(main, compiler.library);
		List<CallLock.Claim> claims = trace.guards.entrySet()
			.stream()
			.filter(entry -> entry.getKey().heldWhileWaiting || !Effects.of(program).mayWait())
			.map(entry -> new CallLock.Claim(entry.getKey(), entry.getValue()))
			.toList();
		return new Compiled(program, List.copyOf(trace.resources().keySet()), claims, compiler.lines);
	}

	private GraphBody body(RecordedBody body, List<NodeDef> inputs, List<String> moreOutputs,
			Map<String, AttrValue> attributes) {
		List<NodeDef> nodes = new ArrayList<>(inputs);
		body.nodes.forEach(node -> nodes.add(define(node)));
		List<String> outputs = Stream.concat(body.results.stream().map(Output::name), moreOutputs.stream()).toList();
		List<String> targets = body.lastEffects().stream().map(RecordedOp::name).toList();
		return new GraphBody(inputs.stream().map(NodeDef::getName).toList(), nodes, outputs, targets, attributes);
	}

	private NodeDef define(RecordedOp node) {
		this.lines.put(node.name(), node.opType() + " '" + node.name() + "', made at " + node.line());
		NodeDef.Builder definition = NodeDef.newBuilder()
			.setName(node.name())
			.setOp(node.opType())
			.setDevice(node.device)
			.putAllAttr(node.attributes());
		if (!(node instanceof BodyInput)) {
			node.inputs().forEach(input -> definition.addInput(input.name()));
		}
		node.controls.stream().distinct().forEach(control -> definition.addInput("^" + control.name()));
		definition.putAttr(GraphBody.SHAPES, Attrs.of(node.slots.stream().map(OutputSlot::shape).toList()));
		if (this.xla && node instanceof WhileOp loop && !loop.collected.isEmpty()) {
			throw new TraceException(
					"XLA cannot compile the gradient of the loop at " + node.line()
							+ ", whose number of rounds it does not know.",
					"Turn xla off for this function, or unroll the loop with a Java for.");
		}
		if (node instanceof CompoundOp compound) {
			definition.putAllAttr(compound.typeAttributes());
			compound.functions()
				.forEach((attribute, body) -> definition.putAttr(attribute,
						Attrs.function(nested(compound, attribute, body))));
			if (!this.xla && compound.canBeLowered()) {
				definition.putAttr("_lower_using_switch_merge", Attrs.of(true));
			}
		}
		return definition.build();
	}

	/**
	 * Each function of an op takes all that any of them captured, and a loop's body hands
	 * that on.
	 */
	private String nested(CompoundOp op, String attribute, RecordedBody body) {
		List<NodeDef> captures = new ArrayList<>();
		for (Output<?> value : op.captured.keySet()) {
			Output<?> own = body.captures.get(value);
			captures.add((own != null) ? define(RecordedOp.of(own)) : GraphBody
				.placeholder("tensorflux_unused_" + captures.size(), value.dataType(), RecordedOp.shapeOf(value)));
		}
		List<NodeDef> inputs = Stream
			.concat(body.parameters.stream().map(parameter -> define(RecordedOp.of(parameter))), captures.stream())
			.toList();
		List<String> handedOn = (op instanceof WhileOp loop && body == loop.step)
				? captures.stream().map(capture -> capture.getName() + ":0").toList() : List.of();
		String name = op.name() + "/" + attribute;
		this.library.put(name, body(body, inputs, handedOn, Map.of()));
		return name;
	}

	/**
	 * A trace as data.
	 *
	 * @param resources the state whose handles follow the arguments
	 * @param claims the guards that a call holds
	 * @param lines each op's type, name and source line, by name
	 */
	public record Compiled(Program program, List<TraceResource> resources, List<CallLock.Claim> claims,
			Map<String, String> lines) {

	}

}
