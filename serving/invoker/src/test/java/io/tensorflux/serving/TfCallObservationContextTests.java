package io.tensorflux.serving;

import java.util.Random;
import java.util.function.Consumer;

import io.micrometer.common.KeyValue;
import io.micrometer.common.KeyValues;
import io.micrometer.observation.Observation;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class TfCallObservationContextTests {

	@Test
	void keepsTagsAsMicrometersOwnContextDoes() {
		Random random = new Random(1);
		Observation.Context ours = new TfCallObservationContext("model", 1, "function");
		Observation.Context theirs = new Observation.Context();
		for (int step = 0; step < 500; step++) {
			String key = "k" + random.nextInt(6);
			String other = "k" + random.nextInt(6);
			String value = "v" + step;
			Consumer<Observation.Context> change = switch (random.nextInt(4)) {
				case 0 -> context -> context.addLowCardinalityKeyValue(KeyValue.of(key, value));
				case 1 -> context -> context.addLowCardinalityKeyValues(KeyValues.of(key, value, other, value));
				case 2 -> context -> context.removeLowCardinalityKeyValue(key);
				default -> context -> context.removeLowCardinalityKeyValues(key, other);
			};
			change.accept(ours);
			change.accept(theirs);
			assertThat(ours.getAllKeyValues()).containsExactlyElementsOf(theirs.getAllKeyValues());
			assertThat(ours.getLowCardinalityKeyValue(other)).isEqualTo(theirs.getLowCardinalityKeyValue(other));
		}
	}

}
