package io.tensorflux.reactive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

import org.junit.jupiter.api.Test;

import io.tensorflux.ConfigurationException;
import io.tensorflux.GraphFunction;
import io.tensorflux.serving.TfConverter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

/**
 * What a client sends for an enum constant, and what it makes of a vocabulary that lacks
 * one.
 */
class EnumTests extends ReactiveTest {

	private final GraphFunction fraud = this.context.load(Path.of("../testdata/lookups/fraud")).function();

	enum Channel {

		@TfName("web")
		WEB, @TfName("pos")
		POS, @TfUnknown
		OTHER

	}

	enum Merchant {

		@TfName("7995")
		BETTING, @TfName("5411")
		GROCER

	}

	enum Unnamed {

		WEB, @TfName("poss")
		POS

	}

	enum PartlyCoded {

		@TfName("7995")
		BETTING, GROCER

	}

	enum Huge {

		@TfName("4294967296")
		HUGE

	}

	record Wrapped(Unnamed value) {
	}

	interface Fraud<C, M> {

		float score(float amount, C channel, M merchantCode);

	}

	interface Right extends Fraud<Channel, Merchant> {

	}

	interface Misnamed extends Fraud<Unnamed, Merchant> {

	}

	interface Deep extends Fraud<List<Wrapped>, Merchant> {

	}

	interface ByPosition extends Fraud<Channel, Channel> {

	}

	interface Mixed extends Fraud<Channel, PartlyCoded> {

	}

	interface ByMap {

		float score(Map<String, Object> row);

	}

	interface Codes {

		int code(Merchant merchant);

		Merchant merchant(int code);

	}

	interface TooLarge {

		int code(Huge huge);

	}

	interface Floats {

		int id(Merchant merchant);

	}

	@Test
	void codesAndNamesGivePythonsAnswers() throws IOException {
		List<String> python = Files.readAllLines(Path.of("../testdata/lookups/fraud_answers.txt"));

		Right client = TfClients.create(Right.class, this.fraud);
		assertThat(client.score(120, Channel.WEB, Merchant.BETTING)).isCloseTo(Float.parseFloat(python.get(0)),
				within(1e-6f));
		assertThat(client.score(20, Channel.POS, Merchant.GROCER)).isCloseTo(Float.parseFloat(python.get(1)),
				within(1e-6f));
	}

	@Test
	void aCodeStandsForItsConstantInBothDirections() {
		Codes codes = TfClients.create(Codes.class, model("echo_i32"));
		assertThat(codes.code(Merchant.GROCER)).isEqualTo(5411);
		assertThat(codes.merchant(7995)).isEqualTo(Merchant.BETTING);
		assertThatThrownBy(() -> codes.merchant(0)).hasMessageContaining("Merchant has no constant with the code 0");
		assertThatThrownBy(() -> TfClients.create(TooLarge.class, model("echo_i32"))).hasMessageContainingAll("HUGE",
				"out of range for int32");
		assertThatThrownBy(() -> TfClients.create(Mixed.class, this.fraud))
			.hasMessageContaining("PartlyCoded.GROCER has no code");
	}

	@Test
	void eachConstantThatTheVocabularyLacksIsNamedWithTheNearestEntry() {
		for (Class<?> client : List.of(Misnamed.class, Deep.class)) {
			assertThatExceptionOfType(ConfigurationException.class)
				.isThrownBy(() -> TfClients.create(client, this.fraud))
				.withMessageContainingAll(
						"Unnamed.WEB is sent as 'WEB', which the vocabulary of the input 'channel' lacks. The nearest entry is 'web'.",
						"'poss', which the vocabulary of the input 'channel' lacks. The nearest entry is 'pos'.",
						"@TfUnknown");
		}
		assertThatThrownBy(() -> TfClients.create(ByPosition.class, this.fraud))
			.hasMessageContainingAll("Channel.POS is sent as 1,", "The nearest entry is 5411.")
			.hasMessageNotContaining("OTHER");
		assertThatThrownBy(() -> TfClients.create(Floats.class,
				this.context.load(Path.of("../testdata/lookups/forms")).function("truncated")))
			.hasMessageContainingAll("Merchant.BETTING is sent as 7995", "The nearest entry is 9.");
	}

	@Test
	void whatAConverterMakesOfAConstantIsChecked() {
		TfClients.Factory lowerCase = TfClients.with(List.of(TfConverter.of(Unnamed.class, String.class,
				channel -> channel.name().toLowerCase(Locale.ROOT), Unnamed::valueOf)));
		assertThat(lowerCase.create(Misnamed.class, this.fraud).score(1, Unnamed.POS, Merchant.GROCER))
			.isEqualTo(TfClients.create(Right.class, this.fraud).score(1, Channel.POS, Merchant.GROCER));
		TfClients.Factory asItIs = TfClients
			.with(List.of(TfConverter.of(Channel.class, String.class, Channel::name, Channel::valueOf)));
		assertThatThrownBy(() -> asItIs.create(Right.class, this.fraud))
			.hasMessageContaining("Channel.WEB is sent as 'WEB'")
			.hasMessageNotContaining("OTHER");
	}

	@Test
	void aConstantInAMapIsCheckedWhenItComes() {
		ByMap client = TfClients.create(ByMap.class, this.fraud);
		Function<Object, Float> score = channel -> client
			.score(Map.of("amount", 1, "channel", channel, "merchantCode", Merchant.GROCER));
		assertThat(score.apply(Channel.OTHER)).isEqualTo(score.apply("never seen"))
			.isNotEqualTo(score.apply(Channel.WEB));
		assertThatThrownBy(() -> score.apply(Unnamed.WEB)).hasMessageContaining("The nearest entry is 'web'")
			.hasMessageNotContaining("poss");
	}

}
