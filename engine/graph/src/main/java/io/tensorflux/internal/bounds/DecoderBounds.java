package io.tensorflux.internal.bounds;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.Feature;
import org.tensorflow.proto.FeatureList;
import org.tensorflow.proto.SequenceExample;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;

import static io.tensorflux.internal.bounds.BoundRule.Kind.READS;
import static io.tensorflux.internal.bounds.BoundedCall.product;

/**
 * The rules for ops that learn the size of their result from the bytes that they read.
 */
final class DecoderBounds {

	/** No stream of deflate unpacks to more than this many times its length. */
	private static final double MAX_DEFLATION = 1032;

	private DecoderBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.add(READS, "DecodeImage DecodePng DecodeJpeg DecodeAndCropJpeg DecodeGif DecodeBmp",
				DecoderBounds::picture);
		table.add(READS, "DecodeWav", op -> {
			ByteBuffer file = op.in("contents").text(0).order(ByteOrder.LITTLE_ENDIAN);
			// Without a wanted length, the result is no longer than the file.
			double channels = (op.attribute("desired_channels").getI() > 0) ? op.attribute("desired_channels").getI()
					: wavChannels(file);
			return op.result(channels * op.attribute("desired_samples").getI());
		});
		table.add(READS, "DecodeCompressed", DecoderBounds::unpacked);
		table.add(READS, "ParseTensor DeserializeSparse DeserializeManySparse", op -> {
			if (op.attribute("Tserialized").getType() == DataType.DT_VARIANT) {
				return 0;
			}
			double bytes = 0;
			for (int i = op.in(0).count() - 1; i >= 0; i--) {
				bytes += storedTensor(op.in(0).text(i));
			}
			return bytes;
		});
		table.add(READS, "ParseExample ParseExampleV2", op -> examples(op, "dense_shapes", "Tdense"));
		table.add(READS, "ParseSequenceExample ParseSequenceExampleV2", DecoderBounds::sequences);
		// Each field is padded to the record that repeats it most, and a repetition takes
		// a byte or more.
		table.add(READS, "DecodeProtoV2", op -> op.in(0).count() * op.in(0).longestText());
	}

	private static double picture(BoundedCall op) {
		PictureHeader header = PictureHeader.of(op.in("contents").text(0));
		long channels = op.attribute("channels").getI();
		boolean allFrames = !op.type().equals("DecodeImage") || op.attribute("expand_animations").getB();
		double pixels = header.pixels() / Math.pow((double) Math.max(1, op.attribute("ratio").getI()), 2);
		if (op.has("crop_window")) {
			double[] window = op.sizes("crop_window");
			op.require(window[0] + window[2] < 0x1p31 && window[1] + window[3] < 0x1p31, "got too large a size in",
					"crop_window");
			pixels = Math.min(pixels, window[2] * window[3]);
		}
		return Math.max(header.workingBytes(), op
			.result(pixels * (allFrames ? header.frames() : 1) * ((channels > 0) ? channels : header.channels())));
	}

	private static double wavChannels(ByteBuffer file) {
		for (long chunk = 12; chunk + 12 <= file.limit(); chunk += 8
				+ Integer.toUnsignedLong(file.getInt((int) chunk + 4))) {
			if (file.getInt((int) chunk) == 0x20746d66) {
				return file.getChar((int) chunk + 10);
			}
		}
		return 0;
	}

	/**
	 * The lengths that a file states may lie, so one that could be too large is counted.
	 */
	private static double unpacked(BoundedCall op) {
		String format = op.attribute("compression_type").getS().toStringUtf8();
		OpInput files = op.in("bytes");
		if (format.isEmpty() || files.textBytes() * MAX_DEFLATION <= op.limit()) {
			return 0;
		}
		long bytes = 0;
		for (int i = files.count() - 1; i >= 0 && bytes <= op.limit(); i--) {
			bytes += UnpackedLength.of(files.text(i), format.equals("GZIP"), op.limit() - bytes);
		}
		return (double) bytes;
	}

	/** A stored tensor may have any shape, since its last value is repeated. */
	private static double storedTensor(ByteBuffer message) {
		try {
			CodedInputStream input = CodedInputStream.newInstance(message);
			input.enableAliasing(true);
			TensorProto tensor = TensorProto.parseFrom(input);
			return BoundedOp.bytesOf(tensor.getDtype()) * product(
					tensor.getTensorShape().getDimList().stream().mapToDouble(dim -> (double) dim.getSize()).toArray());
		}
		catch (IOException malformed) {
			return 0;
		}
	}

	/** A dense feature of open length is padded to the longest in the batch. */
	private static double examples(BoundedCall op, String shapesName, String typesName) {
		List<TensorShapeProto> shapes = op.attribute(shapesName).getList().getShapeList();
		double rows = product(op.dims("serialized"));
		double bytes = 0;
		for (int i = 0; i < shapes.size(); i++) {
			double[] dims = shapes.get(i).getDimList().stream().mapToDouble(dim -> (double) dim.getSize()).toArray();
			double column = rows * BoundedOp.bytesOf(op.attribute(typesName).getList().getType(i));
			double values = product(dims);
			if (dims.length > 0 && dims[0] < 0 && column * op.in("serialized").longestText() > op.limit()) {
				ByteBuffer key = op.type().endsWith("V2") ? op.in("dense_keys").text(i)
						: op.list("dense_keys").get(i).text(0);
				values = mostValues(op.in("serialized"), false, StandardCharsets.UTF_8.decode(key).toString());
			}
			bytes = Math.max(bytes, column * values);
		}
		return bytes;
	}

	private static double sequences(BoundedCall op) {
		double bytes = examples(op, "context_dense_shapes", "Tcontext_dense");
		List<TensorShapeProto> shapes = op.attribute("feature_list_dense_shapes").getList().getShapeList();
		for (int i = 0; i < shapes.size(); i++) {
			double step = product(op.dims("serialized"))
					* BoundedOp.bytesOf(op.attribute("feature_list_dense_types").getList().getType(i))
					* product(shapes.get(i).getDimList().stream().mapToDouble(dim -> (double) dim.getSize()).toArray());
			if (step * op.in("serialized").longestText() > op.limit()) {
				String key = op.type().endsWith("V2")
						? StandardCharsets.UTF_8.decode(op.in("feature_list_dense_keys").text(i)).toString()
						: op.attribute("feature_list_dense_keys").getList().getS(i).toStringUtf8();
				bytes = Math.max(bytes, step * mostValues(op.in("serialized"), true, key));
			}
		}
		return bytes;
	}

	/** Returns the most values, or else steps, that any record has for a feature. */
	private static double mostValues(OpInput records, boolean steps, String key) {
		double most = 0;
		for (int i = records.count() - 1; i >= 0; i--) {
			if (records.textLength(i) > most) {
				most = Math.max(most, values(records.text(i), steps, key));
			}
		}
		return most;
	}

	private static double values(ByteBuffer record, boolean steps, String key) {
		int length = record.remaining();
		try {
			// An Example is written like the context of a SequenceExample.
			SequenceExample parsed = SequenceExample.parseFrom(record);
			if (steps) {
				return parsed.getFeatureLists()
					.getFeatureListOrDefault(key, FeatureList.getDefaultInstance())
					.getFeatureCount();
			}
			Feature feature = parsed.getContext().getFeatureOrDefault(key, Feature.getDefaultInstance());
			return feature.getBytesList().getValueCount() + feature.getFloatList().getValueCount()
					+ feature.getInt64List().getValueCount();
		}
		catch (InvalidProtocolBufferException malformed) {
			// TensorFlow's own parser is more lenient, and a value takes a byte or more.
			return length;
		}
	}

}
