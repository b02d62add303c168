package io.tensorflux.reactive;

import java.util.Map;

import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;

import static org.assertj.core.api.Assertions.assertThat;

/** A client as Kotlin compiles it. */
class KotlinClientTests extends ReactiveTest {

	private final GraphFunction pair = this.context.define("pair")
		.input("amount", DType.FLOAT32, -1)
		.input("online", DType.BOOL, -1)
		.body((tf, in) -> Map.of("amount", in.get(0), "online", in.get(1)));

	@Test
	void aSuspendingFunctionTakesAndReturnsADataClass() throws InterruptedException {
		Client client = TfClients.create(Client.class, this.pair);
		DataClass answer = BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE,
				(scope, continuation) -> client.suspending(new DataClass(3, true), continuation));
		assertThat(answer.getPrice()).isEqualTo(3);
		assertThat(answer.isOnline()).isTrue();
	}

	interface Client {

		Object suspending(DataClass row, Continuation<? super DataClass> continuation);

	}

	/** Kotlin keeps the prefix in the field's name, and annotates the parameter. */
	static final class DataClass {

		private final float price;

		private final boolean isOnline;

		DataClass(@TfName("amount") float price, boolean isOnline) {
			this.price = price;
			this.isOnline = isOnline;
		}

		public float getPrice() {
			return this.price;
		}

		public boolean isOnline() {
			return this.isOnline;
		}

	}

}
