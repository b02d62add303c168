package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.apache.commons.lang3.StringUtils;

import io.tensorflux.internal.graph.Attrs;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * Translates the {@code Einsum} of two tensors into transposes around one matrix product,
 * which is the form of attention that ONNX Runtime fuses. Its own {@code Einsum} is slow.
 * Axes are named by their letters in the equation.
 */
final class EinsumRule {

	private static final Pattern EQUATION = Pattern.compile("([a-zA-Z.]*),([a-zA-Z.]*)->([a-zA-Z.]*)");

	private static final String ELLIPSIS = "...";

	private final OpTranslation op;

	private final List<String> inputs;

	private final String result;

	private EinsumRule(OpTranslation op, List<String> inputs, String result) {
		this.op = op;
		this.inputs = inputs;
		this.result = result;
	}

	static String translate(OpTranslation op) {
		Matcher equation = EQUATION.matcher(Attrs.text(op.node, "equation").replace(" ", ""));
		refuseUnless(equation.matches() && op.inputCount() == 2);
		// Digits stand for the axes of an ellipsis, which only one input may have.
		int open = equation.group(1).contains(ELLIPSIS) ? 0 : 1;
		int count = op.rank(open) - equation.group(open + 1).replace(ELLIPSIS, "").length();
		refuseUnless(count >= 0 && count < 10 && !equation.group(2 - open).contains(ELLIPSIS));
		List<String> sides = IntStream.rangeClosed(1, 3)
			.mapToObj(side -> equation.group(side).replace(ELLIPSIS, "0123456789".substring(0, count)))
			.toList();
		String all = String.join("", sides);
		refuseUnless(sides.get(0).length() == op.rank(0) && sides.get(1).length() == op.rank(1)
				&& sides.stream().allMatch(side -> side.chars().distinct().count() == side.length())
				&& all.chars().allMatch(letter -> all.indexOf(letter) != all.lastIndexOf(letter)));
		return new EinsumRule(op, sides.subList(0, 2), sides.get(2)).write();
	}

	private String write() {
		String shared = only(only(this.result, this.inputs.get(0)), this.inputs.get(1));
		String free = without(this.result, shared);
		// The input that gives the result's last axis goes on the right, which saves a
		// transpose.
		int right = (!free.isEmpty() && this.inputs.get(0).contains(free.substring(free.length() - 1))) ? 0 : 1;
		int left = 1 - right;
		String rows = only(free, this.inputs.get(left));
		String columns = only(free, this.inputs.get(right));
		String summed = without(this.inputs.get(left), this.result);
		requireEqualLengths(shared + ((summed.length() > 1) ? summed : ""));
		// Against a plain matrix, ONNX takes any number of leading axes.
		boolean keepsRows = shared.isEmpty() && !rows.isEmpty();
		String product = ProductRules.multiply(this.op,
				keepsRows ? grouped(left, rows, List.of(summed)) : grouped(left, shared, List.of(rows, summed)),
				grouped(right, shared, List.of(summed, columns)), right, shared.isEmpty());
		if ((!keepsRows && rows.length() != 1) || columns.length() != 1) {
			int kept = shared.length() + ((keepsRows || rows.length() == 1) ? rows.length() : 0);
			product = reshape(product, kept, (shared + rows + columns).substring(kept).chars().mapToLong(this::length));
		}
		return this.op.transpose(product, this.result.chars().mapToLong((shared + rows + columns)::indexOf).toArray());
	}

	/**
	 * Orders an input's axes as the leading ones and then the groups, and makes each
	 * group one axis.
	 */
	private String grouped(int input, String leading, List<String> groups) {
		String ordered = this.op.transpose(this.op.in(input),
				(leading + String.join("", groups)).chars().mapToLong(this.inputs.get(input)::indexOf).toArray());
		int single = (int) groups.stream().takeWhile(group -> group.length() == 1).count();
		return (single == groups.size()) ? ordered : reshape(ordered, leading.length() + single, groups.stream()
			.skip(single)
			.mapToLong(
					group -> group.chars().mapToLong(this::length).reduce(1, (a, b) -> (a < 0 || b < 0) ? -1 : a * b)));
	}

	/**
	 * Keeps that many axes, and gives the rest those lengths, of which one may be open.
	 */
	private String reshape(String value, int kept, LongStream lengths) {
		long[] shape = LongStream.concat(LongStream.of(new long[kept]), lengths).toArray();
		refuseUnless(Arrays.stream(shape).filter(length -> length < 0).count() <= 1);
		return this.op.op("Reshape", value, shape);
	}

	/** ONNX would broadcast an axis of length one, where TensorFlow refuses it. */
	private void requireEqualLengths(String letters) {
		letters.chars().forEach(letter -> {
			int first = this.inputs.get(0).indexOf(letter);
			int second = this.inputs.get(1).indexOf(letter);
			if (!this.op.facts.sizes.length(this.op.tensor(0), first)
				.equals(this.op.facts.sizes.length(this.op.tensor(1), second))) {
				this.op.requireEqual(this.op.lengths(this.op.in(0), first, first + 1),
						this.op.lengths(this.op.in(1), second, second + 1));
			}
		});
	}

	private long length(int letter) {
		return IntStream.of(0, 1)
			.filter(input -> this.inputs.get(input).indexOf(letter) >= 0)
			.mapToLong(input -> this.op.shape(input).get(this.inputs.get(input).indexOf(letter)))
			.max()
			.orElseThrow();
	}

	private static String only(String letters, String others) {
		return without(letters, without(letters, others));
	}

	private static String without(String letters, String others) {
		return StringUtils.replaceChars(letters, others, "");
	}

}
