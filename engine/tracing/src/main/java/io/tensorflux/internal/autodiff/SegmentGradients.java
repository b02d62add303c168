package io.tensorflux.internal.autodiff;

import java.util.List;

import org.tensorflow.Output;

/** Rules for ops that reduce groups of rows. */
final class SegmentGradients {

	private SegmentGradients() {
	}

	static void addTo(GradientTable rules) {
		rules.only("UnsortedSegmentSum SegmentSum", g -> ofOwnSegment(g, g.dy(), g.x(1)));
		rules.only("SegmentMean",
				g -> ofOwnSegment(g, g.op("DivNoNan", g.dy(), sums(g, g.op("OnesLike", g.x()), g.x(1))), g.x(1)));
		// Ties share the gradient, as in TensorFlow.
		rules.only("SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin", g -> {
			Output<?> chosen = g.op("Equal", g.x(), ofOwnSegment(g, g.y(), g.x(1)));
			Output<?> ties = sums(g, g.cast(chosen, g.y().dataType()), g.x(1));
			return g.op("SelectV2", chosen, ofOwnSegment(g, g.op("DivNoNan", g.dy(), ties), g.x(1)), g.number(0));
		});
		rules.only("SparseSegmentSum SparseSegmentSumWithNumSegments", g -> toPickedRows(g, g.dy()));
		rules.only("SparseSegmentMean SparseSegmentMeanWithNumSegments",
				g -> toPickedRows(g, g.op("DivNoNan", g.dy(), pickCounts(g))));
		rules.only("SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments",
				g -> toPickedRows(g, g.op("DivNoNan", g.dy(), g.op("Sqrt", pickCounts(g)))));
	}

	/**
	 * Gives each row the value of its segment. A negative segment is dropped, so it reads
	 * an added row of zeros.
	 */
	private static Output<?> ofOwnSegment(BackwardStep g, Output<?> bySegment, Output<?> segments) {
		Output<?> zeros = g.op("ZerosLike", g.start("Sum", bySegment, g.scalar(0)).attr("keep_dims", true).first());
		Output<?> rows = g.start("ConcatV2").list(List.of(zeros, bySegment)).inputs(g.scalar(0)).first();
		return g.op("GatherV2", rows, g.op("Maximum", g.add(g.int32(segments), g.scalar(1)), g.scalar(0)), g.scalar(0));
	}

	private static Output<?> sums(BackwardStep g, Output<?> rows, Output<?> segments) {
		return g.op("UnsortedSegmentSum", rows, segments, rowCount(g, g.y()));
	}

	/** Returns how many rows each segment picked, in the shape of the output. */
	private static Output<?> pickCounts(BackwardStep g) {
		return sums(g, g.op("OnesLike", g.op("GatherV2", g.x(), g.x(1), g.scalar(0))), g.x(2));
	}

	private static Output<?> toPickedRows(BackwardStep g, Output<?> bySegment) {
		return g.op("UnsortedSegmentSum", g.op("GatherV2", bySegment, g.x(2), g.scalar(0)), g.x(1), rowCount(g, g.x()));
	}

	private static Output<?> rowCount(BackwardStep g, Output<?> value) {
		return g.op("GatherV2", g.shape(value), g.scalar(0), g.scalar(0));
	}

}
