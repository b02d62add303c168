package io.tensorflux.internal.onnxfile;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.onnx.proto.OnnxAttribute;
import io.tensorflux.internal.onnx.proto.OnnxNode;

/**
 * Refuses the attributes that ONNX Runtime takes on trust. It would divide by them or use
 * them as indices, some already while it loads the model.
 */
final class AttributeChecks {

	/** The least value of each attribute, whichever op has it. */
	private static final Map<String, Long> LEAST = Map.of("strides", 1L, "dilations", 1L, "kernel_shape", 1L, "group",
			1L, "num_groups", 1L, "num_heads", 1L, "q_num_heads", 1L, "kv_num_heads", 1L, "batch_dims", 0L);

	private AttributeChecks() {
	}

	static void check(OnnxNode node) {
		for (OnnxAttribute attribute : node.getAttributeList()) {
			String name = attribute.getName();
			// RotaryEmbedding may leave the number of heads to its input's shape.
			if (LEAST.containsKey(name) && !node.getOpType().equals("RotaryEmbedding")) {
				boolean isList = attribute.getType() == OnnxAttribute.Kind.INTS;
				requireWithin(node, name, isList ? attribute.getIntsList() : List.of(attribute.getI()), LEAST.get(name),
						Integer.MAX_VALUE);
			}
		}
		switch (OnnxMessages.op(node)) {
			case "ai.onnx.ml.TreeEnsemble" -> checkTrees(node);
			case "TfIdfVectorizer" -> checkNgrams(node);
			default -> {
			}
		}
	}

	private static void checkTrees(OnnxNode node) {
		int count = OnnxMessages.integers(node, "nodes_featureids").size();
		List<Long> targets = OnnxMessages.integers(node, "leaf_targetids");
		requireWithin(node, "leaf_targetids", targets, 0, OnnxMessages.integer(node, "n_targets", Integer.MAX_VALUE));
		requireWithin(node, "tree_roots", OnnxMessages.integers(node, "tree_roots"), 0, count);
		List<List<Integer>> children = Stream.<List<Integer>>generate(ArrayList::new).limit(count).toList();
		for (String side : List.of("nodes_true", "nodes_false")) {
			List<Long> ids = OnnxMessages.integers(node, side + "nodeids");
			List<Long> areLeaves = OnnxMessages.integers(node, side + "leafs");
			require(node, side + "nodeids", ids.size() == count && areLeaves.size() == count);
			for (int i = 0; i < count; i++) {
				requireWithin(node, side + "nodeids", ids.subList(i, i + 1), 0,
						(areLeaves.get(i) != 0) ? targets.size() : count);
				if (areLeaves.get(i) == 0) {
					children.get(i).add(ids.get(i).intValue());
				}
			}
		}
		require(node, "a circle of nodes", !hasCircle(children));
	}

	/**
	 * Takes away nodes without a parent, which leaves only those in or below a circle.
	 */
	private static boolean hasCircle(List<List<Integer>> children) {
		int[] parents = new int[children.size()];
		children.forEach(ids -> ids.forEach(id -> parents[id]++));
		Deque<Integer> free = IntStream.range(0, parents.length)
			.filter(id -> parents[id] == 0)
			.boxed()
			.collect(Collectors.toCollection(ArrayDeque::new));
		while (!free.isEmpty()) {
			for (int child : children.get(free.remove())) {
				if (--parents[child] == 0) {
					free.add(child);
				}
			}
		}
		return Arrays.stream(parents).anyMatch(left -> left > 0);
	}

	/**
	 * The pool holds all single words, then all pairs, and so on. Each needs an index.
	 */
	private static void checkNgrams(OnnxNode node) {
		List<Long> starts = OnnxMessages.integers(node, "ngram_counts");
		long pool = (long) OnnxMessages.integers(node, "pool_int64s").size()
				+ OnnxMessages.attribute(node, "pool_strings").map(OnnxAttribute::getStringsCount).orElse(0);
		long ngrams = IntStream.range(0, starts.size())
			.mapToLong(i -> (OnnxMessages.entry(node, "ngram_counts", i + 1, pool) - starts.get(i)) / (i + 1))
			.sum();
		require(node, "ngram_indexes", OnnxMessages.integers(node, "ngram_indexes").size() >= ngrams);
	}

	private static void requireWithin(OnnxNode node, String attribute, List<Long> values, long least, long end) {
		require(node, attribute, values.stream().allMatch(value -> value >= least && value < end));
	}

	private static void require(OnnxNode node, String subject, boolean isSound) {
		if (!isSound) {
			throw new TfException(StatusCode.INVALID_ARGUMENT,
					"Its op " + OnnxMessages.describe(node) + " has " + subject + " with which it cannot run.",
					"The file is damaged, or its exporter is at fault. Export it again.");
		}
	}

}
