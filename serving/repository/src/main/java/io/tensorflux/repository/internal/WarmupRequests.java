package io.tensorflux.repository.internal;

import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.internal.ExamplesJson;
import io.tensorflux.repository.internal.proto.ExampleInput;
import io.tensorflux.repository.internal.proto.ExampleList;
import io.tensorflux.repository.internal.proto.ExamplesRequest;
import io.tensorflux.repository.internal.proto.ModelSpec;
import io.tensorflux.repository.internal.proto.MultiInferenceRequest;
import io.tensorflux.repository.internal.proto.PredictRequest;
import io.tensorflux.repository.internal.proto.PredictionLog;
import io.tensorflux.support.TensorProtos;

/** Reads TF Serving's warm-up records. */
final class WarmupRequests {

	static final String FILE = "assets.extra/tf_serving_warmup_requests";

	private static final int MAX_RECORDS = 1000;

	private WarmupRequests() {
	}

	/**
	 * Passes on the signature and inputs of each request, and returns how many records
	 * there were.
	 */
	static int replay(Iterator<byte[]> records, Call call) {
		int count = 0;
		while (records.hasNext()) {
			if (++count > MAX_RECORDS) {
				throw new ModelLoadException(StatusCode.INVALID_ARGUMENT,
						"There are more than " + MAX_RECORDS + " records.", "Keep a few typical ones.", null);
			}
			try {
				replay(PredictionLog.parseFrom(records.next()), call);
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

	private static void replay(PredictionLog log, Call call) throws InvalidProtocolBufferException {
		switch (log.getLogTypeCase()) {
			case PREDICT_LOG -> {
				PredictRequest request = log.getPredictLog().getRequest();
				call.accept(signature(request.getModelSpec()), tensors(request),
						Set.copyOf(request.getOutputFilterList()));
			}
			case CLASSIFY_LOG, REGRESS_LOG -> {
				ExamplesRequest request = (log.hasClassifyLog() ? log.getClassifyLog() : log.getRegressLog())
					.getRequest();
				call.accept(signature(request.getModelSpec()), examples(request.getInput()), Set.of());
			}
			case MULTI_INFERENCE_LOG -> {
				MultiInferenceRequest request = log.getMultiInferenceLog().getRequest();
				Tensors examples = examples(request.getInput());
				request.getTasksList().forEach(task -> call.accept(signature(task.getModelSpec()), examples, Set.of()));
			}
			case SESSION_RUN_LOG, PREDICT_STREAMED_LOG ->
				throw new InvalidProtocolBufferException("TF Serving refuses this kind too.");
			case LOGTYPE_NOT_SET -> {
				// TF Serving skips a record that holds no request.
			}
		}
	}

	private static String signature(ModelSpec spec) {
		return spec.getSignatureName().isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : spec.getSignatureName();
	}

	private static Tensors tensors(PredictRequest request) throws InvalidProtocolBufferException {
		Map<String, Tensor> inputs = new TreeMap<>();
		for (Map.Entry<String, ByteString> input : request.getInputsMap().entrySet()) {
			inputs.put(input.getKey(), TensorProtos.fromProto(TensorProto.parseFrom(input.getValue())));
		}
		return Tensors.of(inputs);
	}

	/**
	 * Joining two serialised examples merges them, which is how the context gets into
	 * each.
	 */
	private static Tensors examples(ExampleInput input) {
		ExampleList list = input.hasExampleList() ? input.getExampleList() : input.getExampleListWithContext();
		return Tensors.of(ExamplesJson.INPUT,
				Tensor.ofByteStrings(list.getExamplesList()
					.stream()
					.map(example -> list.getContext().concat(example).toByteArray())
					.toArray(byte[][]::new)));
	}

	/** Runs one recorded request. */
	@FunctionalInterface
	interface Call {

		/** The outputs are those that the request asks for, or none if it wants all. */
		void accept(String signature, Tensors inputs, Set<String> outputs);

	}

}
