package io.tensorflux.web.internal;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.Set;

import org.junit.jupiter.api.Test;

import io.tensorflux.codecs.spi.JsonBody;

import static io.tensorflux.codecs.JsonFuzzer.fuzz;

/**
 * Damaged requests give an answer or a clear error. {@code -Dfuzz.rounds} makes it
 * longer.
 */
class InferJsonTests {

	@Test
	void infer() {
		Random random = new Random(1);
		fuzz("{\"id\":\"1\",\"inputs\":[{\"data\":[1,2.5],\"shape\":[1,2],\"name\":\"x\",\"datatype\":\"FP32\"},{\"name\":\"s\",\"datatype\":\"BYTES\",\"shape\":[2],\"parameters\":{\"binary_data_size\":9}}],"
				+ "\"outputs\":[{\"name\":\"y\",\"parameters\":{\"binary_data\":true}}],\"parameters\":{\"binary_data_output\":false}}",
				(body, signature) -> {
					byte[] binary = { 1, 0, 0, 0, 'a', 0, 0, 0, 0 };
					binary[random.nextInt(binary.length)] ^= (byte) ((random.nextInt(4) == 0) ? random.nextInt() : 0);
					new InferJson(JsonBody.of(body), ByteBuffer.wrap(binary), signature).read(Set.of());
				});
	}

}
