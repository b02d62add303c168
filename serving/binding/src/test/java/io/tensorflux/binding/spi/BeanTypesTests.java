package io.tensorflux.binding.spi;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.stream.Stream;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.serving.TfConverter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Which members of a class are bound. */
class BeanTypesTests extends BindingFixture {

	private final GraphFunction pair = this.context.define("pair")
		.input("amount", DType.FLOAT32, -1)
		.input("online", DType.BOOL, -1)
		.body((tf, in) -> Map.of("amount", in.get(0), "online", in.get(1)));

	BeanTypesTests() {
		super(Client.class);
	}

	@Test
	void aBeanIsBoundWithoutRegardToJacksonsAnnotations() {
		Bean bean = new Bean();
		bean.setAmount(2.5f);
		bean.online = true;
		Bean answer = (Bean) call("bean", this.pair, bean);
		assertThat(answer.getAmount()).isEqualTo(2.5f);
		assertThat(answer.online).isTrue();
	}

	@Test
	void aRecordBindsOnlyItsComponents() {
		Generic<Float> row = new Generic<>(1f, true);
		assertThat(call("generic", this.pair, row)).isEqualTo(row);
	}

	@Test
	void whatAConstructorThrowsReachesTheCaller() {
		assertThatThrownBy(() -> call("checked", this.pair, -1f, true)).isInstanceOf(ArithmeticException.class);
	}

	@Test
	void aCheckedExceptionFromAGetterOrAConstructorIsNamed() {
		Stream
			.<ThrowingCallable>of(() -> call("unreadable", this.pair, new Unreadable()),
					() -> call("unmakeable", this.pair, 1f, true))
			.forEach(failing -> assertThatThrownBy(failing).isInstanceOf(TfException.class)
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

}
