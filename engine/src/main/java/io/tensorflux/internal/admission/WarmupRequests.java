package io.tensorflux.internal.admission;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.graph.TensorProtos;
import io.tensorflux.internal.json.ExamplesJson;
import org.tensorflow.proto.TensorProto;

/**
 * Reads TF Serving's warm-up records. TF Java has no classes for those messages, so their
 * fields are read by number.
 */
final class WarmupRequests {

	static final String FILE = "assets.extra/tf_serving_warmup_requests";

	private static final int MAX_RECORDS = 1000;

	private static final int CLASSIFY_LOG = 2;

	private static final int REGRESS_LOG = 3;

	private static final int MULTI_INFERENCE_LOG = 4;

	private static final int PREDICT_LOG = 6;

	private WarmupRequests() {
	}

	/**
	 * Passes on the signature and inputs of each request, and returns how many records
	 * there were.
	 */
	static int replay(Iterator<byte[]> records, BiConsumer<String, Tensors> call) {
		int count = 0;
		while (records.hasNext()) {
			if (++count > MAX_RECORDS) {
				throw new ModelLoadException(StatusCode.INVALID_ARGUMENT,
						"There are more than " + MAX_RECORDS + " records.", "Keep a few typical ones.", null);
			}
			try {
				replay(ByteString.copyFrom(records.next()), call);
			}
			catch (InvalidProtocolBufferException malformed) {
				throw new InvalidInputException(
						"Record " + count
								+ " is no PredictionLog of a predict, classify, regress or multi-inference request.",
						"");
			}
		}
		return count;
	}

	private static void replay(ByteString log, BiConsumer<String, Tensors> call) throws InvalidProtocolBufferException {
		int kind = Stream.of(CLASSIFY_LOG, REGRESS_LOG, MULTI_INFERENCE_LOG, PREDICT_LOG)
			.filter(UnknownFieldSet.parseFrom(log)::hasField)
			.findFirst()
			.orElseThrow(() -> new InvalidProtocolBufferException("no request"));
		ByteString request = field(field(log, kind), 1);
		Tensors inputs = (kind == PREDICT_LOG) ? tensors(request) : examples(field(request, 2));
		for (ByteString task : (kind == MULTI_INFERENCE_LOG) ? repeated(request, 1) : List.of(request)) {
			String signature = field(field(task, 1), 3).toStringUtf8();
			call.accept(signature.isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : signature, inputs);
		}
	}

	private static Tensors tensors(ByteString request) throws InvalidProtocolBufferException {
		Map<String, Tensor> inputs = new TreeMap<>();
		for (ByteString entry : repeated(request, 2)) {
			inputs.put(field(entry, 1).toStringUtf8(), TensorProtos.fromProto(TensorProto.parseFrom(field(entry, 2))));
		}
		return Tensors.of(inputs);
	}

	/** Only one of the two lists is set, and their fields agree. */
	private static Tensors examples(ByteString input) throws InvalidProtocolBufferException {
		ByteString list = field(input, 1).concat(field(input, 2));
		ByteString context = field(list, 2);
		return Tensors.of(ExamplesJson.INPUT,
				Tensor.ofByteStrings(repeated(list, 1).stream()
					.map(example -> context.concat(example).toByteArray())
					.toArray(byte[][]::new)));
	}

	private static ByteString field(ByteString message, int number) throws InvalidProtocolBufferException {
		return ByteString.copyFrom(repeated(message, number));
	}

	private static List<ByteString> repeated(ByteString message, int number) throws InvalidProtocolBufferException {
		return UnknownFieldSet.parseFrom(message).getField(number).getLengthDelimitedList();
	}

}
