package io.tensorflux.tracing;

import java.util.Arrays;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TInt64;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class VariableTests extends EngineTest {

	private final TfVariable<TFloat32> total = this.context.variable("total é", TFloat32.class, vector(1, 2));

	@Test
	void functionsEagerScopesAndJavaShareAVariable() {
		this.context.define("add")
			.input("x")
			.body((tf, in) -> this.total.assignAdd(tf, in.get(0)))
			.call(vector(10, 10));
		assertThat(this.context.eager(tf -> {
			this.total.assignSub(tf, tf.array(1f, 1f));
			return this.total.gather(tf, tf.constant(1));
		}).single().toFloat()).isEqualTo(11);
		this.total.assign(vector(5, 6));
		assertThat(this.context.define("read").body((tf, in) -> this.total.read(tf)).call().single())
			.isEqualTo(vector(5, 6))
			.isEqualTo(this.total.value());
	}

	@Test
	void concurrentUpdatesLoseNothing() {
		GraphFunction add = this.context.define("add").body((tf, in) -> this.total.assignAdd(tf, tf.array(1f, 2f)));
		together(8,
				thread -> IntStream.range(0, 300)
					.mapToObj(i -> (thread % 4 == 0)
							? this.context.eager(tf -> this.total.assignAdd(tf, tf.array(1f, 2f))) : add.call())
					.toList());
		assertThat(this.total.value()).isEqualTo(vector(2401, 4802));
	}

	@Test
	void aVariableIsInitialisedOnceAndListed() {
		TracedFunction count = this.context.define("count")
			.input("x")
			.body((tf, in) -> this.context.variable("calls", TInt64.class, Initializer.zeros())
				.assignAdd(tf, tf.constant(1L)));
		count.call(vector(1));
		count.call(vector(1, 2));
		assertThat(this.context.variables()).extracting(TfVariable::name, TfVariable::isTrainable, TfVariable::value)
			.containsExactly(org.assertj.core.groups.Tuple.tuple("calls", false, Tensor.scalar(2L)),
					org.assertj.core.groups.Tuple.tuple("total é", true, vector(1, 2)));
		assertThatThrownBy(() -> this.context.variable("calls", TInt64.class, Initializer.zeros(2)))
			.hasMessageContaining("already");
	}

	@Test
	void initialisersFollowTheirSeed() {
		Tensor kernel = Initializer.glorotUniform(1, 3, 3, 10, 20).create(DType.FLOAT64);
		assertThat(kernel).isEqualTo(Initializer.glorotUniform(1, 3, 3, 10, 20).create(DType.FLOAT64))
			.isNotEqualTo(Initializer.glorotUniform(2, 3, 3, 10, 20).create(DType.FLOAT64));
		assertThat(Arrays.stream(kernel.toDoubleArray()).map(Math::abs).max().orElseThrow()).isBetween(0.148,
				Math.sqrt(6.0 / 270));
		assertThat(Arrays.stream(Initializer.normal(1, 2, 10_000).create(DType.FLOAT32).toDoubleArray())
			.map(x -> x * x)
			.average()
			.orElseThrow()).isCloseTo(4, within(0.2));
	}

	@Test
	void afterAResetHeldVariablesStartAfresh() {
		GraphFunction add = this.context.define("add").body((tf, in) -> this.total.assignAdd(tf, tf.array(1f, 1f)));
		add.call();
		this.context.variable("other", TFloat32.class, vector(1));
		this.context.reset();
		assertThat(this.context.variables()).isEmpty();
		assertThat(this.context.variable("other", TInt32.class, Tensor.scalar(7)).value().toInt()).isEqualTo(7);
		add.call();
		assertThat(this.total.value()).isEqualTo(vector(2, 3));
	}

	@Test
	void mistakesChangeNothing() {
		assertThatThrownBy(() -> this.total.assign(vector(1))).hasMessageContainingAll("float32[2]", "float32[1]");
		assertThatThrownBy(() -> this.context.define("open")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> this.total.assign(tf, in.get(0)))
			.call(vector(1))).hasMessageContaining("VariableTests.java");
		assertThatThrownBy(() -> this.context.define("frozen").body((tf, in) -> this.total.value()))
			.hasMessageContaining("read(tf)");
		GraphFunction read = this.context.define("read").body((tf, in) -> this.total.read(tf));
		assertThatThrownBy(() -> this.context.define("frozen").body((tf, in) -> read.call().single()))
			.hasMessageContaining("apply(tf");
		assertThatThrownBy(() -> open(TfContext.builder()).eager(this.total::read))
			.hasMessageContaining("another TfContext");
		assertThat(this.total.value()).isEqualTo(vector(1, 2));
	}

}
