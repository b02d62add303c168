package io.tensorflux.reactive;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.serving.TfConverter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Which members of a class are bound, for beans and for what Kotlin compiles. */
class BeanTypesTests extends ReactiveTest {

	private final GraphFunction pair = this.context.define("pair")
		.input("amount", DType.FLOAT32, -1)
		.input("online", DType.BOOL, -1)
		.body((tf, in) -> Map.of("amount", in.get(0), "online", in.get(1)));

	@Test
	void aBeanIsBoundWithoutRegardToJacksonsAnnotations() {
		Bean bean = new Bean();
		bean.setAmount(2.5f);
		bean.online = true;
		Bean answer = TfClients.create(Client.class, this.pair).bean(bean);
		assertThat(answer.getAmount()).isEqualTo(2.5f);
		assertThat(answer.online).isTrue();
	}

	@Test
	void aRecordBindsOnlyItsComponents() {
		Generic<Float> row = new Generic<>(1f, true);
		assertThat(TfClients.create(Client.class, this.pair).generic(row)).isEqualTo(row);
	}

	@Test
	void aSuspendingFunctionTakesAndReturnsADataClass() throws InterruptedException {
		Client client = TfClients.create(Client.class, this.pair);
		DataClass answer = BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE,
				(scope, continuation) -> client.suspending(new DataClass(3, true), continuation));
		assertThat(answer.getPrice()).isEqualTo(3);
		assertThat(answer.isOnline()).isTrue();
	}

	@Test
	void whatAConstructorThrowsReachesTheCaller() {
		assertThatThrownBy(() -> TfClients.create(Client.class, this.pair).checked(-1, true))
			.isInstanceOf(ArithmeticException.class);
	}

	@Test
	void aCheckedExceptionFromAGetterOrAConstructorIsNamed() {
		Client client = TfClients.create(Client.class, this.pair);
		Stream.<ThrowingCallable>of(() -> client.unreadable(new Unreadable()), () -> client.unmakeable(1, true))
			.forEach(call -> assertThatThrownBy(call).isInstanceOf(TfException.class)
				.hasMessageContaining("IOException: no disk")
				.hasCauseInstanceOf(IOException.class));
	}

	@Test
	void aConverterShowsOnlyItsFactories() {
		assertThat(TfConverter.class.getConstructors()).isEmpty();
		assertThat(Stream.of(TfConverter.class.getMethods())
			.filter(method -> method.getDeclaringClass() != Object.class)
			.map(Method::getName)).containsExactlyInAnyOrder("of", "forInputs", "forOutputs");
	}

	static class Unreadable {

		public boolean online;

		public float getAmount() throws IOException {
			throw new IOException("no disk");
		}

	}

	static class Unmakeable {

		public float amount;

		Unmakeable() throws IOException {
			throw new IOException("no disk");
		}

	}

	interface Client {

		Bean unreadable(Unreadable row);

		Unmakeable unmakeable(float amount, boolean online);

		Bean bean(Bean row);

		Generic<Float> generic(Generic<Float> row);

		Object suspending(DataClass row, Continuation<? super DataClass> continuation);

		Checked checked(float amount, boolean online);

	}

	static class Base<T> {

		@JsonProperty("other")
		private T amount;

		@JsonIgnore
		public T getAmount() {
			return this.amount;
		}

		public void setAmount(String text) {
			throw new UnsupportedOperationException();
		}

		public void setAmount(T amount) {
			this.amount = amount;
		}

		public void setAmount(StringBuilder text) {
			throw new UnsupportedOperationException();
		}

	}

	static class Bean extends Base<Float> {

		public transient boolean online;

		@JsonProperty
		private String secret;

	}

	record Generic<T>(@JsonProperty("other") T amount, @JsonIgnore boolean online) {

		public String getComputed() {
			return "not for the model";
		}

	}

	record Checked(float amount) {

		Checked {
			if (amount < 0) {
				throw new ArithmeticException();
			}
		}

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
