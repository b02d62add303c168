package io.tensorflux.internal.rows;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.spi.RowProof;

/**
 * Why an output that depends on some value is not proven. The user cannot overrule the
 * verdict that rows are mixed, so that verdict lasts only while no later op could undo
 * the mixing.
 *
 * @param reason a sentence that names the op
 */
record Obstacle(Kind kind, String reason) {

	/** The ops that only choose where elements go. */
	static final Pattern MOVES = Pattern.compile(
			"ConcatV2|(Strided)?Slice|SplitV?|Unpack|Gather(V2|Nd)?|ReverseV2|Roll|Pad(V2)?|MirrorPad|Squeeze|Reshape|OneHot");

	private static final Pattern PICKS = Pattern
		.compile("(Strided)?Slice|SplitV?|Unpack|Gather(V2|Nd)?|ReverseV2|Roll|Pad(V2)?");

	private static final Pattern READS_ONLY_SHAPE = Pattern.compile("ShapeN?|Size|Rank|ZerosLike|OnesLike");

	private static final Pattern SIZES_FIRST = Pattern.compile("Fill|Range|TensorListReserve");

	private static final Pattern SIZES_AFTER_DATA = Pattern
		.compile("Reshape|Tile|BroadcastTo|(Strided)?Slice|Pad(V2)?|Range|Switch|TensorListReserve");

	private static final Pattern COMPARES = Pattern.compile("(Not)?Equal|(Less|Greater)(Equal)?");

	/** These make a mask, or have a neutral element that the padding may be. */
	private static final Pattern MAY_IGNORE_PADDING = Pattern
		.compile("(Not)?Equal|Greater|Sign|Sum|Prod|Max|Min|Any|All|ReduceJoin");

	/** Returns the one that says most about a value that depends on them all. */
	static Optional<Obstacle> strongest(List<Obstacle> obstacles) {
		boolean masked = obstacles.stream().anyMatch(obstacle -> obstacle.kind == Kind.MASKED);
		return obstacles.stream()
			.filter(obstacle -> !masked || obstacle.kind != Kind.PADS)
			.min(Comparator.comparing(Obstacle::kind));
	}

	/** Returns what is left of it in the outputs of an op that takes it at that input. */
	Obstacle after(OpFacts op, int input) {
		String type = op.type();
		boolean shapesOrSteers = (input == 0 && OpTrait.BRANCH.includes(type))
				|| READS_ONLY_SHAPE.matcher(type).matches()
				|| ((input == 0) ? SIZES_FIRST : SIZES_AFTER_DATA).matcher(type).matches();
		boolean picks = !RuleTable.INSTANCE.knows(type)
				|| (PICKS.matcher(type).matches() && (input == 0 || type.equals("Split")));
		boolean masks = MAY_IGNORE_PADDING.matcher(type).matches()
				|| (type.equals("Cast") && op.outputTypes.contains(DataType.DT_BOOL));
		return switch (this.kind) {
			case COMBINES -> shapesOrSteers ? inDoubt(Kind.UNKNOWN) : this;
			case MOVES -> (shapesOrSteers || picks) ? inDoubt(Kind.UNKNOWN) : this;
			case COUNTS -> (shapesOrSteers || picks || COMPARES.matcher(type).matches()) ? inDoubt(Kind.UNKNOWN) : this;
			case PADS -> shapesOrSteers ? inDoubt(Kind.UNKNOWN) : ((picks || masks) ? inDoubt(Kind.MASKED) : this);
			case MASKED, UNKNOWN -> this;
		};
	}

	RowProof toProof() {
		return (this.kind == Kind.MASKED || this.kind == Kind.UNKNOWN) ? RowProof.unknown(this.reason)
				: RowProof.mixed(this.reason);
	}

	private Obstacle inDoubt(Kind weaker) {
		return new Obstacle(weaker, this.reason + ", which later ops may undo");
	}

	/** From the most certain to the least. */
	enum Kind {

		/** Several rows were reduced to one value. */
		COMBINES,

		/** Rows changed places, or were paired with each other. */
		MOVES,

		/** The size of the batch was used as a number. */
		COUNTS,

		/** Rows were padded to the longest. */
		PADS,

		/** Rows were padded, and the graph may go on to ignore the padding. */
		MASKED,

		/** The pass cannot follow the graph. */
		UNKNOWN

	}

}
