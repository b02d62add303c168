package io.tensorflux.acceptance;

import java.io.IOException;
import java.util.List;
import java.util.Map;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.files.FileScoring;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfName;
import io.tensorflux.reactive.TfUnknown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Vocabularies in a running application: its clients' check at each swap, and the meter.
 */
class UnknownValuesTests extends RepositoryTest {

	private static final String ROW = "{\"amount\":[1],\"channel\":[\"secret\"],\"merchant_code\":[7995]}";

	private void offer(String model, int version) throws IOException {
		Models.copy("../lookups/" + model, this.root.resolve("fraud/" + version));
	}

	private TfModel fraud() {
		return repository().model("fraud");
	}

	private double unknown(String input) {
		return this.app.bean(MeterRegistry.class)
			.get("tensorflux.unknown.values")
			.tags("model", "fraud", "version", "1", "function", "serving_default", "input", input)
			.counter()
			.count();
	}

	@Test
	void aVersionThatLacksAConstantIsRefused() throws IOException {
		offer("fraud", 1);
		start("reactive");
		Fraud client = TfClients.create(Fraud.class, fraud());
		float answer = client.score(120, Channel.WEB, Merchant.BETTING);
		offer("fraud_renamed", 2);
		awaitRefused("fraud", 2, "Channel.WEB is sent as 'web', which the vocabulary of the input 'channel' lacks");
		assertThat(client.score(120, Channel.WEB, Merchant.BETTING)).isEqualTo(answer);
		offer("fraud", 3);
		awaitServed("fraud", 3);
	}

	@Test
	void soIsOneThatTheClientReachesThroughAFunction() throws IOException {
		offer("fraud", 1);
		start("reactive");
		GraphFunction model = fraud().function();
		TracedFunction composed = this.app.bean(TfContext.class)
			.define("composed")
			.input("amount", DType.FLOAT32, -1, 1)
			.input("channel", DType.STRING, -1, 1)
			.input("merchant_code", DType.INT64, -1, 1)
			.body((tf, in) -> model
				.apply(tf, Map.of("amount", in.get(0), "channel", in.get(1), "merchant_code", in.get(2)))
				.get(0));
		Fraud client = TfClients.create(Fraud.class, composed);
		float answer = client.score(120, Channel.WEB, Merchant.BETTING);
		offer("fraud_renamed", 2);
		awaitRefused("fraud", 2, "Channel.WEB is sent as 'web'");
		assertThat(client.score(120, Channel.WEB, Merchant.BETTING)).isEqualTo(answer);
	}

	@Test
	void theMeterCountsEachFrontEndsUnknownValuesOnceAndEndsWithTheVersion() throws IOException {
		offer("fraud", 1);
		start("reactive");
		this.app.http.post("/v1/models/fraud:predict", "{\"instances\":[" + ROW + "," + ROW + "]}").is(200);
		assertThat(unknown("channel")).isEqualTo(2);
		this.app.http.post("/v1/models/fraud:stream", ROW + "\n{\"channel\":[\"refused\"]}\n")
			.is(200, "prediction", "error");
		assertThat(unknown("channel")).isEqualTo(3);
		TfClients.create(Fraud.class, fraud()).score(1, Channel.OTHER, Merchant.BETTING);
		assertThat(unknown("channel")).isEqualTo(4);
		assertThat(unknown("merchant_code")).isZero();
		FileScoring.of(fraud().function())
			.score(Models.write(this.scratch.resolve("in.csv"), "amount,channel,merchant_code\n1,web,1\n2,Web,2\n"),
					this.scratch.resolve("out.csv"))
			.block();
		fraud().function()
			.call(Tensors.of(Map.of("amount", Tensor.zeros(DType.FLOAT32, 1, 1), "channel",
					Tensor.zeros(DType.STRING, 1, 1), "merchant_code", Tensor.zeros(DType.INT64, 1, 1))));
		assertThat(List.of(unknown("channel"), unknown("merchant_code"))).containsExactly(6.0, 3.0);
		assertThat(this.app.http.get("/actuator/prometheus").text()).contains("tensorflux_unknown_values_total")
			.doesNotContain("secret", "input=\"amount\"");

		offer("fraud", 2);
		awaitServed("fraud", 2);
		await().until(() -> this.app.bean(MeterRegistry.class)
			.find("tensorflux.unknown.values")
			.tag("version", "1")
			.counters()
			.isEmpty());
	}

	enum Channel {

		@TfName("web")
		WEB,

		@TfName("pos")
		POS,

		@TfUnknown
		OTHER

	}

	enum Merchant {

		@TfName("7995")
		BETTING,

		@TfName("5411")
		GROCER

	}

	interface Fraud {

		float score(float amount, Channel channel, Merchant merchantCode);

	}

}
