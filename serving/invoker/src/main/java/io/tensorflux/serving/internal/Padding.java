package io.tensorflux.serving.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.RowProof;

/**
 * Pads the inputs of a batch to the longest, where the user has said that this is
 * harmless, and cuts the answers back.
 */
final class Padding {

	private Padding() {
	}

	/** Pads each input that has a value, by its name, to the longest of the parts. */
	static List<Tensors> toLongest(List<Tensors> parts, Map<String, String> values) {
		List<Tensors> padded = new ArrayList<>(parts);
		for (String name : parts.get(0).names()) {
			String text = values.get(name);
			if (text != null) {
				Tensor first = parts.get(0).get(name);
				Tensor value = value(name, text, first.type());
				long[] longest = IntStream.range(0, first.rank())
					.mapToLong(axis -> (axis == 0) ? -1
							: parts.stream().mapToInt(part -> part.get(name).dim(axis)).max().orElseThrow())
					.toArray();
				padded.replaceAll(part -> part.with(name, resize(part.get(name), longest, value)));
			}
		}
		return padded;
	}

	/**
	 * Returns the shape that each output would have without padding, or none if the part
	 * must not be padded. That is so where the graph does not tell how to cut its answer
	 * back, or where its own lengths break the signature or would make the graph fail.
	 */
	static List<Shape> shapesAlone(ScheduledFunction function, Tensors part) {
		if (CallInput.withAnyShapes(part, function.signature()).kind() == CallInput.Kind.UNCHECKED_ARGUMENTS) {
			return List.of();
		}
		RowProof exact = function.rowProof(part, true);
		if (exact.outcome() != RowProof.Outcome.PROVEN
				&& function.rowProof(part, false).outcome() == RowProof.Outcome.PROVEN) {
			return List.of();
		}
		List<Shape> declared = function.signature().outputs().stream().map(TensorSpec::shape).toList();
		List<Shape> shapes = areKnown(declared) ? declared : exact.outputs();
		return areKnown(shapes) ? shapes : List.of();
	}

	/** There is a shape for each output of the signature, whether wanted or not. */
	static Tensors cutBack(Tensors outputs, List<Shape> all, FunctionSignature signature) {
		List<Shape> shapes = (outputs.size() == all.size()) ? all
				: IntStream.range(0, all.size())
					.filter(i -> outputs.names().contains(signature.outputs().get(i).name()))
					.mapToObj(all::get)
					.toList();
		return Tensors.of(outputs.names(),
				IntStream.range(0, outputs.size())
					.mapToObj(i -> resize(outputs.get(i), shapes.get(i).asArray(), Tensor.zeros(outputs.get(i).type())))
					.toList());
	}

	/** Reads the text of a property as one element of that type. */
	static Tensor value(String input, String text, DType type) {
		try {
			return switch (type) {
				case STRING -> Tensor.scalar(text);
				case BOOL -> Tensor.scalar(text.strip().matches("(?i)true|1"));
				default -> ElementBuffer.scalar(ElementBuffer.parse(text.strip(), type), type);
			};
		}
		catch (NumberFormatException | InvalidInputException unfit) {
			throw new ConfigurationException(
					"The input '%s' is %s, and cannot be padded with '%s'.".formatted(input, type, text),
					"Correct its batching.padding property.", unfit);
		}
	}

	private static boolean areKnown(List<Shape> shapes) {
		return !shapes.isEmpty()
				&& shapes.stream().allMatch(shape -> shape.numDimensions() > 0 && !shape.tail().hasUnknownDimension());
	}

	/** Cuts or fills each axis but the first to that length. */
	private static Tensor resize(Tensor tensor, long[] lengths, Tensor filler) {
		long[] dims = lengths.clone();
		dims[0] = tensor.dim(0);
		return Arrays.equals(dims, tensor.shape().asArray()) ? tensor : resize(tensor, dims, 0, filler);
	}

	private static Tensor resize(Tensor tensor, long[] dims, int axis, Tensor filler) {
		long[] inner = Arrays.copyOfRange(dims, axis + 1, dims.length);
		int kept = (int) Math.min(tensor.dim(0), dims[axis]);
		List<Tensor> pieces = new ArrayList<>();
		if (Arrays.equals(inner, tensor.shape().tail().asArray())) {
			pieces.add(tensor.rows(0, kept));
		}
		else {
			IntStream.range(0, kept)
				.forEach(row -> pieces.add(Rows.asBatch(resize(tensor.row(row), dims, axis + 1, filler))));
		}
		long[] missing = Arrays.copyOfRange(dims, axis, dims.length);
		missing[0] -= kept;
		int count = (int) Shape.of(missing).size();
		pieces.add((count == 0) ? Tensor.zeros(tensor.type(), missing)
				: Tensor.stack(Collections.nCopies(count, filler)).reshape(missing));
		return Tensor.concat(pieces);
	}

}
