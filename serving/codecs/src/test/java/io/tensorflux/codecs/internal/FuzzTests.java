package io.tensorflux.codecs.internal;

import org.junit.jupiter.api.Test;

import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.spi.InputSpecs;

import static io.tensorflux.codecs.JsonFuzzer.fuzz;

/**
 * Damaged requests give an answer or a clear error. {@code -Dfuzz.rounds} makes it
 * longer.
 */
class FuzzTests {

	@Test
	void predict() {
		fuzz("{\"inputs\":{\"x\":[[1,2.5],[3,4]],\"s\":[\"a\",{\"b64\":\"YQ==\"}]},\"signature_name\":\"other\"}",
				(body, signature) -> JsonBody.of(body).readPredict(name -> InputSpecs.of(signature.inputs())));
	}

	@Test
	void rows() {
		fuzz("{\"x\":[1,2.5],\"s\":{\"b64\":\"YQ==\"}}",
				(body, signature) -> JsonBody.of(body).readRow(InputSpecs.of(signature.inputs())));
	}

	@Test
	void examples() {
		fuzz("{\"context\":{\"c\":true},\"examples\":[{\"x\":[1.5,2.5],\"s\":[\"a\",{\"b64\":\"YQ==\"}]},{\"n\":7}],\"signature_name\":\"s\"}",
				(body, signature) -> JsonBody.of(body).readExamples());
	}

}
