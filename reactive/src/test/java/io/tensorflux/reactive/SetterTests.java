package io.tensorflux.reactive;

import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;

import static org.assertj.core.api.Assertions.assertThat;

class SetterTests extends ReactiveTest {

	@Test
	void theSetterThatFitsIsFoundAmongOverloads() {
		GraphFunction both = this.context.define("both")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> Map.of("a", in.get(0), "b", tf.math.mul(in.get(0), tf.constant(2f))));
		Result result = TfClients.create(Both.class, both).of(1);
		assertThat(List.of(result.a, result.getB())).containsExactly(1f, 2f);
	}

	interface Both {

		Result of(float x);

	}

	public static class Base {

		private float b;

		public float getB() {
			return this.b;
		}

		public void setB(float b) {
			this.b = b;
		}

	}

	public static class Result extends Base {

		public float a;

		public void setB(double b) {
			throw new AssertionError("This overload does not take the getter's type");
		}

	}

}
