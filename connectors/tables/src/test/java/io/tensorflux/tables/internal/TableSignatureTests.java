package io.tensorflux.tables.internal;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class TableSignatureTests {

	private static final InputSpecs INPUTS = new InputSpecs(List.of(TensorSpec.of("card_age", DType.INT32, -1),
			TensorSpec.of("x", DType.FLOAT32, -1, 3), TensorSpec.of("rate", DType.FLOAT32, -1)), Set.of("rate"),
			Set.of());

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			id,x,Card Age,RATE          |          | [[2], [1], [3]]
			cardAge,card_age,x          |          | [[1], [2], []]
			card_age,x_10,x_8,x_9       |          | [[0], [2, 3, 1], []]
			card_age,x[0],x[1],x[2]     |          | [[0], [1, 2, 3], []]
			card_age,x,a,b,c            | c,a,b    | [[0], [4, 2, 3], []]
			card_age,jan,feb,mar        | mar..jan | [[0], [3, 2, 1], []]
			card_age,pix10,pix2,pix1    | pix*     | [[0], [3, 2, 1], []]
			""")
	void eachInputFindsItsColumns(String header, String chosen, String places) {
		assertThat(bind(header, chosen).columnsByInput()).hasToString(places);
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
			age,x                |   | No column gives the input card_age
			cardAge,CARD-AGE,x   |   | The columns 1 and 2 are both named like 'card_age'
			card_age,x_0,x_1,x_3 |   | go from 'x_1' to 'x_3'
			card_age,x_0,x_1     |   | takes 3 in a row, but has the 2 columns
			card_age,x           | y | There is no column 'y'
			""")
	void aMissingOrAmbiguousColumnIsNamed(String header, String chosen, String message) {
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> bind(header, chosen))
			.withMessageContaining(message);
	}

	@Test
	void columnsCanOnlyBeChosenForAnInput() {
		assertThatExceptionOfType(ConfigurationException.class)
			.isThrownBy(() -> new TableSignature(INPUTS, List.of(), Map.of("y", List.of("a"))))
			.withMessageContainingAll("'y', which is no input", "[card_age, x, rate]");
	}

	@Test
	void anAnswerAvoidsTheNamesThatTheTableHas() {
		TableSignature signature = new TableSignature(INPUTS,
				List.of(TensorSpec.of("score", DType.FLOAT32, -1), TensorSpec.of("label", DType.STRING, -1)), Map.of());
		assertThat(signature.answerColumns(List.of("SCORE"))).extracting(AnswerColumn::name)
			.containsExactly("score_answer", "label");
	}

	private static ColumnBinding bind(String header, String chosenForX) {
		Map<String, List<String>> chosen = (chosenForX == null) ? Map.of()
				: TableSignature.choose(Map.of(), "x", chosenForX.split(","));
		return new TableSignature(INPUTS, List.of(), chosen).bind(List.of(header.split(",")));
	}

}
