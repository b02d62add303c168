package io.tensorflux.internal.optimize;

import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;

/**
 * What {@link GuardPass} must know about an op that stands for a whole layer, and that
 * only one back end can run. All outputs of such an op are floats. None of them is empty
 * unless an input is.
 *
 * @param inputLimit no value inside the layer overflows while its inputs stay below this
 * @param offset no result exceeds this, plus the gain times the largest input that is not
 * constant
 */
public record FusedBounds(double inputLimit, double offset, double gain) {

	/** A limit under which squares and their sums stay finite. */
	public static final double SMALL_INPUTS = GuardPass.CHECKED;

	private static final String ATTRIBUTE = "_tensorflux_fused";

	/** Returns the bounds of a fused op, and nothing for one of TensorFlow's. */
	public static Optional<FusedBounds> of(NodeDef op) {
		return Optional.ofNullable(op.getAttrMap().get(ATTRIBUTE))
			.map(AttrValue::getList)
			.map(list -> new FusedBounds(parse(list, 0), parse(list, 1), parse(list, 2)));
	}

	/** An attribute holds no doubles, so they are kept as their bits. */
	Map<String, AttrValue> asAttributes() {
		return Attrs.map(ATTRIBUTE,
				Stream.of(this.inputLimit, this.offset, this.gain).map(Double::doubleToLongBits).toList());
	}

	private static double parse(AttrValue.ListValue list, int index) {
		return Double.longBitsToDouble(list.getI(index));
	}

}
