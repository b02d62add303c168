package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/** The rules of all ops, by op type. A rule returns null where it does not apply. */
final class RuleTable {

	static final RuleTable INSTANCE = new RuleTable();

	private final Map<String, List<Function<OpFacts, @Nullable List<TensorFacts>>>> rules = new HashMap<>();

	/** Rules for special inputs come first, since the first one that applies counts. */
	private RuleTable() {
		LoopIdiomRules.addTo(this);
		RaggedRules.addTo(this);
		SparseRules.addTo(this);
		IndexRules.addTo(this);
		BatchChecks.addTo(this);
		SizeRules.addTo(this);
		ReductionRules.addTo(this);
		PointwiseRules.addTo(this);
		ShapeRules.addTo(this);
		SliceRules.addTo(this);
		ImageRules.addTo(this);
	}

	/** Adds a rule for ops with one output. Their types are separated by white space. */
	void add(String types, Function<OpFacts, @Nullable TensorFacts> rule) {
		addMany(types, op -> Optional.ofNullable(rule.apply(op)).map(List::of).orElse(null));
	}

	void addMany(String types, Function<OpFacts, @Nullable List<TensorFacts>> rule) {
		Stream.of(types.strip().split("\\s+"))
			.forEach(type -> this.rules.computeIfAbsent(type, key -> new ArrayList<>()).add(rule));
	}

	boolean knows(String type) {
		return this.rules.containsKey(type);
	}

	/** Returns what is known about the op's first outputs, or throws why nothing is. */
	List<TensorFacts> apply(OpFacts op) {
		for (Function<OpFacts, @Nullable List<TensorFacts>> rule : this.rules.getOrDefault(op.type(), List.of())) {
			op.reset();
			List<TensorFacts> outputs = rule.apply(op);
			if (outputs != null) {
				op.requireAccounted();
				return outputs;
			}
		}
		throw NotProvenException.unknown("is not known to keep rows apart");
	}

}
