package io.tensorflux.repository.internal;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.repository.internal.proto.ModelSpec;
import io.tensorflux.repository.internal.proto.PredictLog;
import io.tensorflux.repository.internal.proto.PredictRequest;
import io.tensorflux.repository.internal.proto.PredictionLog;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class WarmupRequestsTests {

	@TempDir
	Path folder;

	private static byte[] predict(String signature, Map<String, Tensor> inputs, String... outputs) {
		PredictRequest.Builder request = PredictRequest.newBuilder()
			.setModelSpec(ModelSpec.newBuilder().setSignatureName(signature))
			.addAllOutputFilter(List.of(outputs));
		inputs.forEach((name, input) -> request.putInputs(name, TensorProtos.toProto(input).toByteString()));
		return PredictionLog.newBuilder()
			.setPredictLog(PredictLog.newBuilder().setRequest(request))
			.build()
			.toByteArray();
	}

	/** A TFRecord file has each length and each record with a masked checksum. */
	private static void writeChecked(OutputStream out, byte[] bytes) throws IOException {
		CRC32C checksum = new CRC32C();
		checksum.update(bytes);
		out.write(bytes);
		out.write(ByteBuffer.allocate(4)
			.order(ByteOrder.LITTLE_ENDIAN)
			.putInt(Integer.rotateRight((int) checksum.getValue(), 15) + 0xa282ead8)
			.array());
	}

	private String examine(byte[]... records) throws IOException {
		Files.copy(Path.of("../../testdata/graphs/tf1/1/saved_model.pb"), this.folder.resolve("saved_model.pb"));
		Files.createDirectories(this.folder.resolve("assets.extra"));
		try (OutputStream out = Files.newOutputStream(this.folder.resolve(WarmupRequests.FILE))) {
			for (byte[] record : records) {
				writeChecked(out, ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(record.length).array());
				writeChecked(out, record);
			}
		}
		try (TfContext context = TfContext.create()) {
			return new Admission(ManagedContext.of(context), (LoadedVersion) context.load(this.folder),
					AdmissionOptions.DEFAULTS)
				.examine(() -> (LoadedVersion) context.load(this.folder));
		}
	}

	@Test
	void recordsMayBeEmptyLeaveDefaultsOutAndFilterOutputs() throws IOException {
		Tensor x = Tensor.zeros(DType.FLOAT32, 1, 2);
		assertThat(examine(new byte[0], predict("", Map.of("x", x)),
				predict("keyed", Map.of("x", x, "key", Tensor.of(new String[] { "a" })), "key")))
			.contains("warm-up requests run: 3");
	}

	@Test
	void aFilterMustNameAnOutput() {
		assertThatThrownBy(() -> examine(predict("", Map.of("x", Tensor.zeros(DType.FLOAT32, 1, 2)), "z")))
			.hasMessageContaining("no output 'z'");
	}

}
