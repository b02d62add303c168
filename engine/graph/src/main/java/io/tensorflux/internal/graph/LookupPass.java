package io.tensorflux.internal.graph;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.DType;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.spi.Vocabulary;

/**
 * Finds the inputs whose values go straight into a lookup table: through nothing but ops
 * that move them, and casts between numbers. It reads a program in the form that a trace
 * has, whose calls are inlined and whose tables are arguments.
 */
public final class LookupPass {

	private static final Map<DataType, LongUnaryOperator> CASTS = Map.of(DataType.DT_INT64, number -> number,
			DataType.DT_INT32, number -> (int) number, DataType.DT_FLOAT, number -> (long) (float) number,
			DataType.DT_DOUBLE, number -> (long) (double) number);

	private final GraphBody body;

	private final Map<String, NodeDef> nodes;

	private final List<Lookup> lookups = new ArrayList<>();

	/** The constants that each argument is compared with, by its position. */
	private final Map<Integer, List<TableVocabulary.Keys>> compared = new HashMap<>();

	public LookupPass(Program program) {
		this.body = program.main();
		this.nodes = GraphBody.byName(this.body.nodes());
		for (NodeDef node : this.body.nodes()) {
			if (OpTrait.LOOKUP.matches(node)) {
				Origin keys = origin(node.getInput(1));
				if (keys.position() >= 0) {
					this.lookups.add(new Lookup(keys.position(), origin(node.getInput(0)).position(), keys.casts()));
				}
			}
			else if (node.getOp().equals("Equal") || node.getOp().equals("NotEqual")) {
				noteComparison(origin(node.getInput(0)), origin(node.getInput(1)));
				noteComparison(origin(node.getInput(1)), origin(node.getInput(0)));
			}
		}
	}

	/** Tells whether a program with ops of those types is worth reading. */
	public static boolean appliesTo(Set<String> opTypes) {
		return opTypes.stream().anyMatch(OpTrait.LOOKUP::includes);
	}

	/**
	 * Tells whether the keys of a table of that type can be listed. A dense table also
	 * lists its empty places.
	 */
	public static boolean canList(NodeDef table) {
		return !table.getOp().contains("Dense");
	}

	/** Returns the positions of the table arguments that some input goes into. */
	public Set<Integer> tables() {
		return this.lookups.stream().map(Lookup::table).filter(table -> table >= 0).collect(Collectors.toSet());
	}

	/**
	 * Returns the vocabulary of each input. An input gets none unless the keys of all its
	 * tables are given, since a value might be in the missing one.
	 * @param inputs the names of the inputs, by the positions of their arguments
	 * @param keys the keys of the tables, likewise
	 */
	public Map<String, Vocabulary> vocabularies(Map<Integer, String> inputs, Map<Integer, TableVocabulary.Keys> keys) {
		Map<String, Vocabulary> vocabularies = new TreeMap<>();
		inputs.forEach((position, name) -> {
			List<Lookup> own = this.lookups.stream().filter(lookup -> lookup.input() == position).toList();
			if (!own.isEmpty() && own.stream().allMatch(lookup -> keys.containsKey(lookup.table()))) {
				List<TableVocabulary.Keys> known = new ArrayList<>();
				own.forEach(
						lookup -> known.add(Objects.requireNonNull(keys.get(lookup.table())).after(lookup.casts())));
				known.addAll(this.compared.getOrDefault(position, List.of()));
				vocabularies.put(name, new TableVocabulary(List.copyOf(known)));
			}
		});
		return Collections.unmodifiableMap(vocabularies);
	}

	/**
	 * A value that the graph tests for is known, though it is in no table. Keras treats
	 * its mask token in this way.
	 */
	private void noteComparison(Origin values, Origin other) {
		if (values.position() >= 0 && other.node().getOp().equals("Const") && !Program.isLargeConstant(other.node())) {
			TensorProto constant = other.node().getAttrOrThrow("value").getTensor();
			boolean isKey = DType.find(constant.getDtype())
				.filter(type -> type == DType.STRING || type.isInteger())
				.isPresent();
			if (isKey && Shapes.fromProto(constant.getTensorShape()).size() == 1) {
				this.compared.computeIfAbsent(values.position(), position -> new ArrayList<>())
					.add(TableVocabulary.Keys.of(TensorProtos.fromProto(constant)).after(values.casts()));
			}
		}
	}

	/** Follows a tensor back for as long as its values stay what they are. */
	private Origin origin(String tensor) {
		Port port = Port.parse(tensor);
		LongUnaryOperator casts = LongUnaryOperator.identity();
		while (true) {
			NodeDef node = GraphBody.find(this.nodes, port.op());
			LongUnaryOperator cast = cast(node);
			if (cast != null) {
				casts = cast.andThen(casts);
			}
			else if (!OpTrait.REARRANGES.matches(node) && !node.getOp().equals("PlaceholderWithDefault")) {
				return new Origin(node, this.body.inputs().indexOf(node.getName()), casts);
			}
			port = Port.parse(node.getInput(port.index()));
		}
	}

	/** Returns what a cast does to a whole number, or null for any other op. */
	private static @Nullable LongUnaryOperator cast(NodeDef node) {
		boolean ofNumbers = node.getOp().equals("Cast") && DType.find(node.getAttrOrThrow("SrcT").getType())
			.filter(type -> type.isInteger() || type.isFloating())
			.isPresent();
		return ofNumbers ? CASTS.get(node.getAttrOrThrow("DstT").getType()) : null;
	}

	/** Where values come from. The position is -1 unless that is an argument. */
	private record Origin(NodeDef node, int position, LongUnaryOperator casts) {
	}

	private record Lookup(int input, int table, LongUnaryOperator casts) {
	}

}
