package io.tensorflux.internal.bounds;

import java.util.Arrays;
import java.util.stream.IntStream;

import static io.tensorflux.internal.bounds.BoundRule.Kind.GROWS;
import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundedCall.product;
import static io.tensorflux.internal.bounds.BoundedCall.productFrom;

/** The rules for ops that are told the size of a dense result. */
final class DenseBounds {

	private DenseBounds() {
	}

	static void addTo(BoundRule.Table table) {
		addFills(table);
		addRandom(table);
		addPictures(table);
		addClusters(table);
		addTexts(table);
		table.add(GROWS, "Pad PadV2 MirrorPad", op -> padded(op, op.dims("input"), 0));
		table.add(READS, "SpaceToBatch SpaceToBatchND", op -> {
			if (op.has("block_shape")) {
				op.require(product(op.sizes("block_shape")) < 0x1p31, "got too large a block in", "block_shape");
			}
			return padded(op, op.dims("input"), 1);
		});
		table.add(READS, "MatrixDiagV2 MatrixDiagV3", op -> {
			double[] diagonal = op.dims("diagonal");
			double side = diagonal[diagonal.length - 1] + Math.max(op.in("k").largest(), -op.in("k").smallest());
			double rows = op.in("num_rows").number(0);
			double columns = op.in("num_cols").number(0);
			int batchAxes = diagonal.length
					- ((op.in("k").number(0) == op.in("k").number(op.in("k").count() - 1)) ? 1 : 2);
			return op.result(product(diagonal, 0, batchAxes) * ((rows < 0) ? side : Math.max(1, rows))
					* ((columns < 0) ? side : Math.max(1, columns)));
		});
	}

	private static void addFills(BoundRule.Table table) {
		table.add(GROWS, "Fill", op -> op.copies(product(op.sizes("dims")), "value"));
		table.add(GROWS, "BroadcastTo", op -> op.copies(product(op.sizes("shape")), "input"));
		table.add(GROWS, "Tile", op -> op.copies(product(op.dims("input")) * product(op.sizes("multiples")), "input"));
		table.add(GROWS, "Empty ScatterNd StridedSliceGrad", op -> op.result(product(op.sizes("shape"))));
		table.add(GROWS, "Range", op -> op.result(steps(op, 0)));
		table.add(GROWS, "LinSpace", op -> op.result(op.size("num")));
		table.add(GROWS, "OneHot", op -> {
			double cells = product(op.dims("indices")) * Math.max(1, op.size("depth"));
			return op.copies(cells, "off_value")
					+ (op.givesStrings() ? op.copies(product(op.dims("indices")), "on_value") : 0);
		});
		table.add(GROWS, "HistogramFixedWidth", op -> op.result(op.size("nbins")));
		table.add(GROWS, "Bincount", op -> op.result(op.size("size")));
		table.add(GROWS, "DenseBincount",
				op -> op.result(op.size("size") * product(op.dims("input"), 0, op.dims("input").length - 1)));
		table.add(GROWS, "DynamicStitch ParallelDynamicStitch", op -> {
			double rows = op.list("indices").stream().mapToDouble(OpInput::largest).reduce(0, Math::max) + 1;
			return op.result(rows * productFrom(op.dims("data"), op.dims("indices").length));
		});
	}

	/**
	 * Counts the values of one range. A step of zero is left to the kernel's own error.
	 */
	static double steps(BoundedCall op, int index) {
		double[] given = new double[3];
		Arrays.setAll(given, i -> op.in(i).number((op.in(i).dims().length == 0) ? 0 : index));
		double steps = (given[2] == 0) ? 0 : Math.ceil((given[1] - given[0]) / given[2]);
		op.require(!Double.isNaN(steps), "got a value that is not finite in", op.has("limit") ? "limit" : "limits");
		return Math.max(0, steps);
	}

	private static void addRandom(BoundRule.Table table) {
		table.add(GROWS, """
				RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal ParameterizedTruncatedNormal
				StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform
				StatefulUniformFullInt StatefulUniformInt StatelessParameterizedTruncatedNormal
				StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomNormal StatelessRandomNormalV2
				StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomUniformFullInt
				StatelessRandomUniformFullIntV2 StatelessRandomUniformInt StatelessRandomUniformIntV2
				StatelessTruncatedNormal StatelessTruncatedNormalV2""", op -> op.result(product(op.sizes("shape"))));
		table.add(GROWS, "RandomGamma", op -> op.result(product(op.sizes("shape")) * product(op.dims("alpha"))));
		// These draw until a number fits their type, which never ends if none can.
		table.add(READS, "RandomPoisson RandomPoissonV2 StatelessRandomPoisson", op -> {
			op.requireWithin(op.has("rate") ? "rate" : "lam", Double.NEGATIVE_INFINITY, largestDraw(op));
			return op.result(product(op.sizes("shape")) * (op.has("rate") ? product(op.dims("rate")) : 1));
		});
		table.add(READS, "StatefulRandomBinomial StatelessRandomBinomial", op -> {
			op.requireWithin("counts", Double.NEGATIVE_INFINITY, largestDraw(op));
			op.requireWithin("probs", Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);
			return op.result(product(op.sizes("shape")));
		});
		table.add(GROWS, "Multinomial StatelessMultinomial",
				op -> op.result(product(op.dims("logits"), 0, 1) * op.size("num_samples")));
	}

	private static double largestDraw(BoundedCall op) {
		return switch (op.attribute("dtype").getType()) {
			case DT_HALF -> 65_504;
			case DT_INT32 -> Integer.MAX_VALUE;
			default -> 0x1p62;
		};
	}

	private static void addPictures(BoundRule.Table table) {
		table.add(GROWS,
				"""
						ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate
						ExtractGlimpse ExtractGlimpseV2 QuantizedResizeBilinear""",
				op -> pictures(op, op.in(0), "size"));
		table.add(GROWS, "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
				op -> pictures(op, op.in(0), "output_shape"));
		table.add(GROWS, "CropAndResize", op -> pictures(op, op.in("boxes"), "crop_size"));
		table.add(READS, "CropAndResizeGradImage", op -> {
			op.requireWithin("boxes", -1e30, 1e30);
			return op.result(product(op.sizes("image_size")));
		});
		table.add(GROWS, "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput", op -> {
			double[] sizes = op.sizes("input_sizes");
			// Two sizes are only the height and the width.
			return op.result(product(sizes) * ((sizes.length == 2)
					? product(op.dims("out_backprop"), 0, 1) * product(op.dims("filter"), 2, 3) : 1));
		});
		table.add(GROWS, "Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter",
				op -> op.result(product(op.sizes("filter_sizes"))));
		table.add(GROWS, "AvgPoolGrad AvgPool3DGrad", op -> op.result(product(op.sizes("orig_input_shape"))));
		table.add(GROWS, "FractionalAvgPoolGrad", op -> op.result(product(op.sizes("orig_input_tensor_shape"))));
		table.add(GROWS, "FusedPadConv2D", op -> padded(op, op.dims("input"), 0));
		table.add(GROWS, "FusedResizeAndPadConv2D",
				op -> pictures(op, op.in(0), "size") + padded(op, op.dims("input"), 0));
		table.add(GROWS, "NonMaxSuppressionV4 NonMaxSuppressionV5",
				op -> op.attribute("pad_to_max_output_size").getB() ? 2 * op.result(op.size("max_output_size")) : 0);
		table.add(GROWS, "CombinedNonMaxSuppression", op -> {
			double[] scores = op.dims("scores");
			double perClass = op.size("max_output_size_per_class") * productFrom(scores, 2);
			op.require(perClass < 0x1p31, "got too large a size in", "max_output_size_per_class");
			double total = op.size("max_total_size");
			return op.result(4 * product(scores, 0, 1)
					* (op.attribute("pad_per_class").getB() ? Math.min(total, perClass) : total));
		});
	}

	private static double pictures(BoundedCall op, OpInput rows, String size) {
		return op.result(product(rows.dims(), 0, 1) * product(op.sizes(size)) * productFrom(op.in(0).dims(), 3));
	}

	private static void addClusters(BoundRule.Table table) {
		table.add(GROWS, "NearestNeighbors", op -> op
			.result(product(op.dims("points"), 0, 1) * Math.min(op.size("k"), product(op.dims("centers"), 0, 1))));
		// The kernel draws until it has found that many different points.
		table.add(READS, "KmeansPlusPlusInitialization", op -> {
			op.requireWithin("points", -1e15, 1e15);
			op.requireWithin("num_retries_per_sample", -1, 1000);
			op.require(op.size("num_to_sample") <= differentRows(op.in("points")), "got too few different rows in",
					"points");
			return 0;
		});
	}

	private static long differentRows(OpInput matrix) {
		int width = (int) matrix.dims()[1];
		// Adding zero makes both zeros the same number.
		return IntStream.range(0, (width > 0) ? (int) matrix.dims()[0] : 0)
			.mapToObj(row -> IntStream.range(0, width).mapToObj(i -> matrix.number(row * width + i) + 0).toList())
			.distinct()
			.count();
	}

	private static void addTexts(BoundRule.Table table) {
		table.add(GROWS, "DecodePaddedRaw", op -> product(op.dims("input_bytes")) * op.size("fixed_length"));
		// Each word is copied once for each place that it can have in an n-gram.
		table.add(READS, "StringNGrams", op -> {
			double places = op.attribute("ngram_widths")
				.getList()
				.getIList()
				.stream()
				.mapToDouble(width -> width)
				.sum();
			return (places <= 16) ? 0
					: places * op.copies(op.in("data").count() + op.in("data_splits").count(), "data");
		});
		table.add(READS, "RegexReplace", op -> {
			double rewrite = op.in("rewrite").textBytes();
			if (rewrite <= 16) {
				return 0;
			}
			OpInput input = op.in("input");
			return rewrite * (input.count() + (op.attribute("replace_global").getB() ? input.textBytes() : 0));
		});
		table.add(READS, "Substr", op -> {
			if (op.dims("pos").length == 0) {
				return 0;
			}
			double parts = ShapeProductBounds.broadcast(op.dims("input"), op.dims("pos"));
			// A negative length stands for the rest of a string, and a character has up
			// to four bytes.
			double longest = (op.in("len").smallest() < 0) ? Double.MAX_VALUE : 4 * op.in("len").largest();
			return Math.min(op.copies(parts, "input"), op.result(parts) + parts * longest);
		});
	}

	private static double padded(BoundedCall op, double[] dims, int firstAxis) {
		double[] sides = op.sizes("paddings");
		for (int i = 0; i < sides.length; i++) {
			dims[firstAxis + i / 2] += sides[i];
		}
		return op.has("constant_values") ? op.copies(product(dims), "constant_values") : op.result(product(dims));
	}

}
