package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfClients;

/** One row through a typed client, beside the same row as raw tensors. */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
@SuppressWarnings({ "NullAway.Init", "ArrayRecordComponent" })
public class ClientBenchmark {

	@Param("fashion_mlp")
	public String model;

	private final float[] pixels = Floats.random(784);

	private final Payment payment = new Payment(12.5f, "DE", 30, Floats.random(16), true);

	private GraphFunction function;

	private Supplier<Object> typed;

	@Setup
	public void load() {
		this.function = Meters.turnOn(TfContext.create()).load(Path.of("testdata/models", this.model)).function();
		if (this.model.equals("fashion_mlp")) {
			Fashion client = TfClients.create(Fashion.class, this.function);
			this.typed = () -> client.scores(this.pixels);
		}
		else {
			Risks client = TfClients.create(Risks.class, this.function);
			this.typed = () -> client.score(this.payment);
		}
	}

	@Benchmark
	public Object tensorflux() {
		return this.typed.get();
	}

	@Benchmark
	public Object peer() {
		if (this.model.equals("fashion_mlp")) {
			return this.function.call(Tensor.of(this.pixels, 1, 784)).single().toFloatArray();
		}
		Payment row = this.payment;
		Tensors answer = this.function.call(Map.of("amount", Tensor.of(new float[] { row.amount() }), "country",
				Tensor.of(new String[] { row.country() }), "card_age_days", Tensor.of(new long[] { row.cardAgeDays() }),
				"history", Tensor.of(row.history(), 1, 16), "online", Tensor.of(new boolean[] { row.online() })));
		return new Risk(answer.get("probability").toFloat(), answer.get("flagged").toBoolean());
	}

	interface Fashion {

		float[] scores(float[] pixels);

	}

	interface Risks {

		Risk score(Payment payment);

	}

	record Payment(float amount, String country, long cardAgeDays, float[] history, boolean online) {
	}

	record Risk(float probability, boolean flagged) {
	}

}
