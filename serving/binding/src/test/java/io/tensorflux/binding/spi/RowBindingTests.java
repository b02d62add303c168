package io.tensorflux.binding.spi;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.Vocabulary;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

class RowBindingTests extends BindingFixture {

	private static final BindingOptions LENIENT = new BindingOptions(List.of(), true, false, STRICT.marks());

	private final GraphFunction risk = load("models/payment_risk");

	private final GraphFunction pair = load("models/two_in_two_out");

	private final GraphFunction fraud = load("lookups/fraud");

	RowBindingTests() {
		super(Client.class);
	}

	@Test
	void nestedAndRenamedFieldsGivePythonsAnswers() {
		JsonNode golden = JsonMapper.shared().readTree(TESTDATA.resolve("golden/payment_risk.json"));
		JsonNode inputs = golden.at("/request/inputs");
		for (int row = 0; row < 3; row++) {
			Payment payment = new Payment("p" + row, inputs.at("/amount/" + row).asDouble(),
					new Card(inputs.at("/country/" + row).asString(), inputs.at("/card_age_days/" + row).asInt()),
					JsonMapper.shared().treeToValue(inputs.at("/history/" + row), float[].class),
					inputs.at("/online/" + row).asBoolean());
			Risk answer = (Risk) call("risk", this.risk, payment);
			assertThat((double) answer.probability())
				.isCloseTo(golden.at("/response/outputs/probability/" + row).asDouble(), within(1e-5));
			assertThat(answer).isEqualTo(new Risk("p" + row, answer.probability(),
					golden.at("/response/outputs/flagged/" + row).asBoolean(), 1));
		}
	}

	@Test
	void theTypeVariablesOfASuperinterfaceAreResolved() {
		assertThat(call("inherited", this.pair, List.of(1f, 2f), 3)).isEqualTo(new Sums<>(6.0, 6));
	}

	@Test
	void aMapIsARowAndAnAnswer() {
		assertThat(call("untyped", this.pair, Map.of("a", List.of(1, 2), "b", 3)))
			.isEqualTo(Map.of("sum", 6f, "doubled", 6));
	}

	@Test
	void aBadValueIsNamedByItsField() {
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> call("inherited", this.pair, List.of(1f), 3))
			.withMessageContaining("The field 'a' does not fit");
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> call("inherited", this.pair, null, 3))
			.withMessageContaining("The field 'a' is null");
	}

	@Test
	void anExactNameWinsAndAnAmbiguousOneMatchesNothing() {
		List<String> names = List.of("card_age", "CardAge", "top_k");
		assertThat(NameMatcher.find("topK", names, name -> name)).contains("top_k");
		assertThat(NameMatcher.find("CardAge", names, name -> name)).contains("CardAge");
		assertThat(NameMatcher.find("cardAge", names, name -> name)).isEmpty();
	}

	@Test
	void enumsAreSentAsTheirNamesAndCodes() throws IOException {
		float python = Float.parseFloat(Files.readAllLines(TESTDATA.resolve("lookups/fraud_answers.txt")).get(0));
		assertThat((Float) call("fraud", this.fraud, 120f, Channel.WEB, Merchant.BETTING)).isCloseTo(python,
				within(1e-6f));
		assertThat(call("merchant", load("models/echo_i32"), 5411)).isEqualTo(Merchant.GROCER);
	}

	@Test
	void onlyAnUnmarkedConstantThatTheVocabularyLacksIsRefused() {
		RowBinding binding = bind("fraud", this.fraud);
		Map<String, Vocabulary> vocabularies = ((ManagedFunction) this.fraud).vocabularies();
		assertThatExceptionOfType(ConfigurationException.class).isThrownBy(() -> binding.checkEnums(vocabularies))
			.withMessageContainingAll("Channel.POS is sent as 'poss'", "The nearest entry is 'pos'.")
			.withMessageNotContainingAny("WEB", "OTHER", "Merchant");
	}

	@Test
	void oneMessageListsEveryMisfitAndRecordsThatWouldFit() {
		assertThatExceptionOfType(ConfigurationException.class).isThrownBy(() -> bind("wrong", this.pair))
			.withMessageContainingAll("wrong does not fit", "the numbers of dimensions differ",
					"has this name; correct it", "this input is missing", "the types differ", "record Input(",
					"record Output(");
	}

	@Test
	void anUnknownFieldIsLeftOutOnlyIfThatIsAllowed() {
		assertThatExceptionOfType(ConfigurationException.class).isThrownBy(() -> bind("noted", this.pair))
			.withMessageContaining("String note");
		Object[] arguments = { new float[] { 1, 2 }, 3, "unused" };
		assertThat(bind("noted", this.pair, LENIENT).encode(arguments).toMap()).containsOnlyKeys("a", "b");
	}

	@Test
	void theImpliedSignatureHasTheFieldsThatAreTensors() {
		DeclaredSignature implied = RowBinding.impliedSignature(List.of(types("merchant"), types("search")), STRICT);
		assertThat(implied.inputs().specs()).containsExactly(TensorSpec.of("ids", DType.INT64, -1, -1),
				TensorSpec.of("top_k", DType.INT32, -1));
		assertThat(implied.inputs().optional()).containsExactly("top_k");
		assertThat(implied.outputs()).containsExactly(TensorSpec.of("probability", DType.FLOAT32, -1),
				TensorSpec.of("flagged", DType.BOOL, -1));
	}

	interface Generic<A, S> {

		Sums<S> inherited(List<A> a, int b);

	}

	interface Client extends Generic<Float, Double> {

		Risk risk(Payment payment);

		Map<String, Object> untyped(Map<String, Object> row);

		float fraud(float amount, Channel channel, Merchant merchantCode);

		Merchant merchant(int code);

		Sums<String> wrong(float a, int c);

		Sums<Float> noted(float[] a, int b, String note);

		Risk search(@Mark(ignored = true) String id, long[] ids, @Mark(name = "top_k") Optional<Integer> count);

	}

	record Payment(@Mark(ignored = true) String id, @Mark(name = "amount") double price, Card card, float[] history,
			boolean isOnline) {
	}

	record Card(String country, int ageDays) {
	}

	record Risk(String id, float probability, boolean flagged, @Mark(version = true) long version) {
	}

	record Sums<S>(S sum, int doubled) {
	}

	enum Channel {

		@Mark(name = "web")
		WEB, @Mark(name = "poss")
		POS, @Mark(unknown = true)
		OTHER

	}

	enum Merchant {

		@Mark(name = "7995")
		BETTING, @Mark(name = "5411")
		GROCER

	}

}
