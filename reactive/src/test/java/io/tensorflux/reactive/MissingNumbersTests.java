package io.tensorflux.reactive;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Where a client's null may be declared to mean NaN. */
class MissingNumbersTests extends ReactiveTest {

	record Row(@TfMissingAsNaN Long x) {
	}

	interface Fields {

		double field(Row row);

		double optional(@TfMissingAsNaN OptionalDouble x);

		double unmarked(Double x);

	}

	@TfMissingAsNaN
	interface Lists {

		float[] longs(List<Long> x);

		float[] decimals(BigDecimal[] x);

	}

	interface Integers {

		int of(@TfMissingAsNaN Integer x);

	}

	@Test
	void onlyAMarkedFieldMayBeNull() {
		Fields client = TfClients.create(Fields.class, model("echo_f64"));
		assertThat(List.of(client.field(new Row(null)), client.field(new Row(2L)),
				client.optional(OptionalDouble.empty())))
			.containsExactly(Double.NaN, 2.0, Double.NaN);
		assertThatThrownBy(() -> client.unmarked(null)).hasMessageContainingAll("'x' is null", "@TfMissingAsNaN");
	}

	@Test
	void nanStandsForANumberInAListButNotForTheList() {
		Lists client = TfClients.create(Lists.class, model("echo_f32"));
		assertThat(client.longs(Arrays.asList(1L, null))).containsExactly(1, Float.NaN);
		assertThat(client.decimals(new BigDecimal[] { null, BigDecimal.TEN })).containsExactly(Float.NaN, 10);
		assertThatThrownBy(() -> client.longs(null)).hasMessageContaining("'x' is null");
	}

	@Test
	void anIntegerCannotBeMarked() {
		assertThatThrownBy(() -> TfClients.create(Integers.class, model("echo_i32")))
			.hasMessageContaining("only a float can be NaN");
	}

}
